import { useMemo, useState } from 'preact/hooks';

import type { Beat } from '../state/watch';
import { BEAT_NAMES, describeBeat, plotted } from './beats';
import { formatTime } from './format';
import { formatMs, valueTicks } from './report/units';

const COLUMNS = 24;
/** On a 12 by 12 grid. */
const SHAPES: Record<Beat['status'], string> = {
  baseline: 'M6 1.5l4.5 4.5-4.5 4.5-4.5-4.5z',
  normal: 'M6 4a2 2 0 1 0 0 4 2 2 0 0 0 0-4z',
  slow: 'M6 1.5l4.5 8h-9z',
  unmeasured: 'M3 3h6v6h-6z',
  skipped: 'M3 3l6 6M9 3l-6 6'
};

const percent = (share: number) => `${100 * share}%`;

export function WatchChart({ beats, onOpen }: { beats: Beat[]; onOpen: (beat: Beat) => void }) {
  const points = useMemo(() => plotted(beats, COLUMNS), [beats]);
  const [pointedAt, setPointedAt] = useState<string>();
  const pointed = points.find(({ beat }) => beat.started === pointedAt)?.beat;
  const current = pointed ?? beats.at(-1)!;
  const measured = points.filter(({ beat }) => beat.step_ms !== null);
  const ticks = valueTicks(Math.max(0, ...measured.map(({ beat }) => beat.step_ms!)), 3);
  const yOf = (ms: number) => 1 - ms / ticks.at(-1)!;
  // A window without a whole step is off the top of the scale if slow, and otherwise lies on the axis.
  const topOf = (beat: Beat) => (beat.step_ms !== null ? yOf(beat.step_ms) : beat.status === 'slow' ? 0 : 1);
  const baseline = measured.filter(({ beat }) => beat.status === 'baseline').at(-1);
  const statuses = (Object.keys(SHAPES) as Beat['status'][]).filter(
    status => status !== 'normal' && points.some(({ beat }) => beat.status === status)
  );

  const walk = (event: KeyboardEvent) => {
    const { previousElementSibling, nextElementSibling } = event.target as Element;
    const next = { ArrowLeft: previousElementSibling, ArrowRight: nextElementSibling }[event.key];
    if (next instanceof HTMLButtonElement) {
      next.focus();
    }
  };

  return (
    <div class="jprof-watch-chart jprof-detail">
      <div class="jprof-watch-plot" role="group" aria-label="Step time" onKeyDown={walk}>
        {(measured.length ? ticks : [0]).map(ms => (
          <div key={ms} class="jprof-watch-tick" style={{ top: percent(yOf(ms)) }}>
            <span>{formatMs(ms)}</span>
          </div>
        ))}
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
          {baseline && <path stroke-dasharray="3 3" d={`M${baseline.x} ${topOf(baseline.beat)}H1`} />}
          <polyline points={measured.map(({ beat, x }) => `${x},${topOf(beat)}`).join(' ')} />
        </svg>
        {points.map(({ beat, x }, at) => (
          <button
            key={beat.started}
            style={{ left: percent(x), top: percent(topOf(beat)) }}
            title={beat.id ? 'Open its report' : beat.status === 'skipped' ? '' : 'Its run was not kept'}
            aria-label={`${describeBeat(beat)}, ${formatTime(beat.started)}`}
            aria-disabled={!beat.id}
            tabIndex={(pointed ? beat === pointed : at === points.length - 1) ? 0 : -1}
            onPointerEnter={() => setPointedAt(beat.started)}
            onPointerLeave={() => setPointedAt(undefined)}
            onFocus={() => setPointedAt(beat.started)}
            onBlur={() => setPointedAt(undefined)}
            onClick={() => beat.id && onOpen(beat)}
          >
            <Mark status={beat.status} />
          </button>
        ))}
      </div>
      <div class="jprof-watch-ends">
        <span>{shortTime(beats[0], beats.at(-1)!)}</span>
        {beats.length > 1 && <span>{shortTime(beats.at(-1)!, beats[0])}</span>}
      </div>
      <div class="jprof-tally">
        {statuses.map(status => (
          <span key={status} class="jprof-status">
            <Mark status={status} />
            {BEAT_NAMES[status]}
          </span>
        ))}
      </div>
      <p class="jprof-watch-caption" title={current.message}>
        <strong>{describeBeat(current)}</strong> · {formatTime(current.started)}
        {current.status === 'skipped' && `. ${current.message}`}
      </p>
    </div>
  );
}

function Mark({ status }: { status: Beat['status'] }) {
  return (
    <svg class="jprof-watch-mark" data-status={status} viewBox="0 0 12 12" aria-hidden="true">
      <path d={SHAPES[status]} />
    </svg>
  );
}

/** The day is given only when the other end of the axis has another. */
function shortTime(beat: Beat, other: Beat): string {
  const time = new Date(beat.started);
  const sameDay = time.toDateString() === new Date(other.started).toDateString();
  const day = sameDay ? {} : ({ month: 'short', day: 'numeric' } as const);
  return time.toLocaleString(undefined, { ...day, hour: 'numeric', minute: '2-digit' });
}
