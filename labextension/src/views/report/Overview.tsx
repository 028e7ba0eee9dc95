import { useMemo, useState } from 'preact/hooks';

import type { Report } from '../../state/results';
import { Findings } from './Findings';
import { HeatMap } from './HeatMap';
import { Block, Empty, Figures, Headline, matcher, Notes, Search, type Figure } from './layout';
import { PartBars, totalOf } from './parts';
import type { ShowInTimeline } from './ReportView';
import { StepChart } from './StepChart';
import { byName } from './Table';
import { counted, formatCount, formatMs, formatShare } from './units';

const MOST_BARS = 16;
const OUTLIER_BARS = 8;

export function Overview(props: { report: Report; onShow: ShowInTimeline; onShowFailed: () => void }) {
  const { report, onShow } = props;
  const { findings, capture } = report;
  const [filter, setFilter] = useState('');
  const hosts = useMemo(() => {
    const matches = matcher(filter);
    // Otherwise picking worker-1 would bring worker-10 with it.
    const exact = report.hosts.filter(host => `"${host.name}"` === filter);
    return exact.length ? exact : report.hosts.filter(host => matches(host.name));
  }, [report, filter]);
  const many = report.host_count > MOST_BARS;
  const barred = many ? hosts.slice(0, OUTLIER_BARS) : [...hosts].sort((a, b) => byName(a.name, b.name));
  const blamed = new Set(findings.map(finding => finding.host));
  const stepped = report.step_ms !== null;

  return (
    <div class="jprof-page">
      <section class="jprof-block" aria-label="Verdict">
        <Headline tone={findings.length ? 'warning' : stepped ? 'good' : 'muted'}>{report.verdict}</Headline>
        {capture && capture.failed_count > 0 && (
          <p class="jprof-notice jprof-notice-warning">
            This report leaves out {counted(capture.failed_count, 'host')} that gave no trace.{' '}
            <button class="jprof-link" onClick={props.onShowFailed}>
              See which
            </button>
          </p>
        )}
        <Findings
          findings={findings}
          told={report.verdict}
          whole={stepped ? 'step' : 'trace'}
          onShow={finding => onShow(finding.range_ms, finding.hosts)}
        />
        <Figures figures={figuresOf(report)} />
      </section>
      {many && (
        <div class="jprof-row">
          <Search label="Filter hosts" value={filter} onInput={setFilter} />
          <span class="jprof-detail">
            {filter && `${formatCount(hosts.length)} of `}
            {counted(report.hosts.length, 'host')}
            {report.hosts.length < report.host_count &&
              `, the most unusual of ${formatCount(report.host_count)}`}
          </span>
        </div>
      )}
      {hosts.length ? (
        <StepChart report={report} hosts={hosts} onShow={onShow} />
      ) : (
        <Empty>No host has such a name.</Empty>
      )}
      <Block
        title={stepped ? 'Step breakdown' : 'Breakdown'}
        detail={stepped ? 'The mean step of each host' : 'The whole trace of each host'}
      >
        {many && (
          <HeatMap
            hosts={report.hosts}
            matching={new Set(hosts)}
            onPick={({ name }) => setFilter(filter === `"${name}"` ? '' : `"${name}"`)}
          />
        )}
        {barred.length < hosts.length && <p class="jprof-detail">Outliers first, then the mean of all</p>}
        <PartBars
          rows={[
            ...barred.map(({ name, parts_ms }) => ({ name, times: parts_ms, stressed: blamed.has(name) })),
            ...(many ? [{ name: 'All hosts', times: report.parts_ms }] : [])
          ]}
        />
      </Block>
      <Notes notes={report.notes} />
    </div>
  );
}

function figuresOf(report: Report): Figure[] {
  const { step_ms, parts_ms, hosts } = report;

  const steps = Math.max(...hosts.map(host => host.steps?.count ?? 0));
  const devices = hosts.flatMap(host => host.devices).length;
  return [
    step_ms !== null && { label: 'Median step', value: formatMs(step_ms) },
    parts_ms.compute > 0 && { label: 'Compute', value: formatShare(parts_ms.compute / totalOf(parts_ms)) },
    steps > 0 && { label: 'Steps', value: formatCount(steps) },
    { label: 'Hosts', value: formatCount(report.host_count) },
    devices > 0 &&
      hosts.length === report.host_count && { label: 'Accelerators', value: formatCount(devices) },
    { label: 'Window', value: formatMs(report.window_ms) }
  ].filter(figure => !!figure);
}
