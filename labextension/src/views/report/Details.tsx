import { useMemo } from 'preact/hooks';

import type { CaptureDetails, Device, Report, ReportHost } from '../../state/results';
import { Status } from '../controls';
import { describeStatus, formatTime } from '../format';
import { Block } from './layout';
import { byName, Meter, Table, type Column } from './Table';
import { formatCount, formatMs, formatShare, signed } from './units';

type HostDevice = Device & { host: string };

const HOST_COLUMNS: Column<ReportHost>[] = [
  { title: 'Host', weight: 2, value: host => host.name },
  { title: 'Framework', minor: true, weight: 1.4, value: host => host.framework },
  {
    title: 'Steps',
    width: 80,
    value: host => host.steps?.count ?? 0,
    show: host => (host.steps ? formatCount(host.steps.count) : '–')
  },
  {
    title: 'Median step',
    width: 110,
    value: host => host.steps?.median_ms ?? 0,
    show: host => (host.steps ? formatMs(host.steps.median_ms) : '–')
  },
  {
    title: 'Clock offset',
    minor: true,
    width: 110,
    value: host => host.clock_offset_ms,
    show: host => signed(host.clock_offset_ms, formatMs)
  }
];

const busyShare = (device: Device) => device.busy_ms / (device.busy_ms + device.idle_ms || 1);
const DEVICE_COLUMNS: Column<HostDevice>[] = [
  { title: 'Host', weight: 2, value: device => device.host },
  { title: 'Device', weight: 1.4, value: device => device.name },
  {
    title: 'Kernels',
    minor: true,
    width: 80,
    value: device => device.kernels,
    show: ({ kernels }) => formatCount(kernels)
  },
  {
    title: 'Busy',
    minor: true,
    width: 110,
    value: device => device.busy_ms,
    show: device => formatMs(device.busy_ms)
  },
  {
    title: 'Busy share',
    width: 130,
    value: busyShare,
    show: device => <Meter share={busyShare(device)}>{formatShare(busyShare(device))}</Meter>
  }
];

export function Details({ report }: { report: Report }) {
  const { capture } = report;
  const [hosts, devices] = useMemo(() => {
    const hosts = [...report.hosts].sort((a, b) => byName(a.name, b.name));
    return [hosts, hosts.flatMap(host => host.devices.map(device => ({ ...device, host: host.name })))];
  }, [report]);
  const cut = hosts.length < report.host_count;

  return (
    <div class="jprof-page">
      {capture && capture.failed_count > 0 && <FailedHosts capture={capture} />}
      <Block
        title="Capture"
        detail={capture ? '' : 'Another tool recorded this run, so its settings are unknown'}
      >
        <div class="jprof-facts">
          {factsOf(report).map(([name, value], index) => (
            <div key={index}>
              <span class="jprof-hint">{name}</span>
              <span>{value}</span>
            </div>
          ))}
        </div>
      </Block>
      <Block
        title="Hosts"
        detail={
          cut ? `The ${formatCount(hosts.length)} most unusual of ${formatCount(report.host_count)}` : ''
        }
      >
        <Table label="Hosts" rows={hosts} columns={HOST_COLUMNS} />
      </Block>
      {devices.length > 0 && (
        <Block title="Accelerators">
          <Table label="Accelerators" rows={devices} columns={DEVICE_COLUMNS} />
        </Block>
      )}
    </div>
  );
}

function FailedHosts({ capture: { failed, failed_count } }: { capture: CaptureDetails }) {
  const cut = failed.length < failed_count;
  return (
    <Block
      title="Failed hosts"
      detail={cut ? `The first ${failed.length} of ${formatCount(failed_count)}` : ''}
    >
      <ul class="jprof-list jprof-scrolls jprof-failed">
        {failed.map((host, index) => (
          <li key={index}>
            <div class="jprof-row">
              <strong class="jprof-line">{host.name}</strong>
              <span class="jprof-detail jprof-line">{host.address}</span>
              <Status status={host.status} />
            </div>
            <p class="jprof-hint">{host.message}</p>
          </li>
        ))}
      </ul>
    </Block>
  );
}

function factsOf({ capture, path }: Report): string[][] {
  const facts = capture && [
    ['Label', capture.label],
    ['Started', Date.parse(capture.started) ? formatTime(capture.started) : capture.started],
    ['Duration', capture.duration_ms ? formatMs(capture.duration_ms) : ''],
    ['Status', describeStatus(capture.status).text],
    ...capture.settings
  ];
  return [['Path', path], ...(facts ?? [])].filter(([, value]) => value);
}
