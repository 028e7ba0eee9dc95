import type { HostResult } from '../state/backend';
import { Status } from './controls';
import { formatBytes } from './format';

export function HostResults({ hosts }: { hosts: HostResult[] }) {
  return (
    <ul class="jprof-list jprof-scrolls">
      {hosts.map(host => (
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
    </ul>
  );
}
