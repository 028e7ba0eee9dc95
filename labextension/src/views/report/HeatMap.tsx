import { useState } from 'preact/hooks';

import type { Part, ReportHost } from '../../state/results';
import { colorOf, PART_NAMES, PARTS } from './parts';
import { byName } from './Table';
import { formatMs } from './units';

interface Props {
  hosts: ReportHost[];
  /** The hosts that pass the filter; the others are dimmed. */
  matching: Set<ReportHost>;
  onPick: (host: ReportHost) => void;
}

/** A cell for each host, in the order of their names, so that a bad rack shows as a block. */
export function HeatMap({ hosts, matching, onPick }: Props) {
  const mostOf = (part: Part) => Math.max(...hosts.map(host => host.parts_ms[part]));
  const parts = PARTS.filter(mostOf);
  const excess = (part: Part) =>
    mostOf(part) - hosts.reduce((sum, host) => sum + host.parts_ms[part], 0) / hosts.length;
  const [part, setPart] = useState(() => [...PARTS].sort((a, b) => excess(b) - excess(a))[0]);
  const most = mostOf(part);
  const shade = (share: number) =>
    `color-mix(in srgb, ${colorOf(part)} ${100 * share}%, var(--jprof-raised))`;

  return (
    <div class="jprof-heat">
      <div class="jprof-row">
        <select
          aria-label="Part shown in the heat map"
          value={part}
          onChange={event => setPart(event.currentTarget.value as Part)}
        >
          {parts.map(option => (
            <option key={option} value={option}>
              {PART_NAMES[option]}
            </option>
          ))}
        </select>
        <span class="jprof-detail jprof-grow">A cell for each host</span>
        <span class="jprof-detail">0</span>
        <span class="jprof-ramp" style={{ background: `linear-gradient(90deg, ${shade(0)}, ${shade(1)})` }} />
        <span class="jprof-detail jprof-number">{formatMs(most)}</span>
      </div>
      <div class="jprof-cells" role="img" aria-label={`${PART_NAMES[part]} on each host`}>
        {[...hosts]
          .sort((a, b) => byName(a.name, b.name))
          .map(host => (
            <span
              key={host.name}
              title={`${host.name}: ${formatMs(host.parts_ms[part])}`}
              data-dimmed={!matching.has(host)}
              style={{ background: shade(most && host.parts_ms[part] / most) }}
              onClick={() => onPick(host)}
            />
          ))}
      </div>
    </div>
  );
}
