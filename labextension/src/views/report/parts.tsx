import type { Part, PartTimes } from '../../state/results';
import { formatMs, formatShare } from './units';

export const PART_NAMES: Record<Part, string> = {
  input: 'Input wait',
  compute: 'Compute',
  communication: 'Communication',
  waiting: 'Waiting for other hosts',
  compile: 'Compilation',
  copy: 'Copies',
  dispatch: 'Dispatch',
  host: 'Untraced host time'
};
export const PARTS = Object.keys(PART_NAMES) as Part[];

/** A saved notebook can name any part, and this goes into a style. */
export const colorOf = (part: Part): string => `var(--jpp-part-${PARTS.includes(part) ? part : 'host'})`;
export const totalOf = (times: PartTimes): number => PARTS.reduce((sum, part) => sum + times[part], 0);

export function Swatch({ part }: { part: Part }) {
  return <span class="jprof-swatch" style={{ background: colorOf(part) }} />;
}

export interface BarRow {
  name: string;
  times: PartTimes;
  stressed?: boolean;
}

/** Stacked bars on one scale, with their legend. */
export function PartBars({ rows }: { rows: BarRow[] }) {
  const longest = Math.max(...rows.map(row => totalOf(row.times)));
  const shown = PARTS.filter(part => rows.some(row => row.times[part] > longest / 1000));
  return (
    <div class="jprof-bars">
      {rows.map(({ name, times, stressed }) => {
        const total = totalOf(times);
        const describe = (part: Part) =>
          `${PART_NAMES[part]}: ${formatMs(times[part])} (${formatShare(times[part] / total)})`;
        const own = shown.filter(part => times[part] > 0);
        return (
          <div key={name} class="jprof-bar-row" data-stressed={stressed}>
            <span class="jprof-line" title={name}>
              {name}
            </span>
            <div class="jprof-stack" role="img" aria-label={own.map(describe).join(', ')}>
              {own.map(part => (
                <div
                  key={part}
                  data-part={part}
                  title={describe(part)}
                  style={{ width: `${(100 * times[part]) / longest}%`, background: colorOf(part) }}
                >
                  <span>{formatShare(times[part] / total)}</span>
                  <span class="jprof-stack-name">{PART_NAMES[part].toLowerCase()}</span>
                </div>
              ))}
            </div>
            <span class="jprof-number">{formatMs(total)}</span>
          </div>
        );
      })}
      <ul class="jprof-legend">
        {shown.map(part => (
          <li key={part}>
            <Swatch part={part} />
            {PART_NAMES[part]}
          </li>
        ))}
      </ul>
    </div>
  );
}
