import type { HostResult } from '../state/backend';
import { More, Status } from './controls';
import { describeStatus, formatBytes } from './format';
import { FEW_HOSTS, MOST_ROWS, summarise } from './hostGroups';
import { formatCount } from './report/units';

export function HostResults({ hosts }: { hosts: HostResult[] }) {
  if (hosts.length <= FEW_HOSTS) {
    return <Rows hosts={hosts} />;
  }
  const { counts, notable } = summarise(hosts);
  return (
    <>
      <p class="jprof-tally">
        {counts.map(({ status, count }) => (
          <Status
            key={status}
            status={status}
            text={`${formatCount(count)} ${describeStatus(status).text.toLowerCase()}`}
          />
        ))}
      </p>
      <Rows hosts={notable} />
    </>
  );
}

function Rows({ hosts }: { hosts: HostResult[] }) {
  return (
    <ul class="jprof-list jprof-scrolls">
      {hosts.slice(0, MOST_ROWS).map(host => (
        <li key={host.name} class="jprof-result">
          <span class="jprof-grow jprof-line" title={host.address || host.name}>
            {host.name}
          </span>
          <Status
            status={host.status}
            text={host.status === 'ok' && host.bytes ? formatBytes(host.bytes) : undefined}
          />
          {host.message && <p class="jprof-message">{host.message}</p>}
        </li>
      ))}
      <More count={hosts.length - MOST_ROWS} rest="more" />
    </ul>
  );
}
