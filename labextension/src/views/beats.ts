import type { RunName } from '../state/backend';
import type { Beat } from '../state/watch';
import { formatMs, formatShare, signed } from './report/units';

export const BEAT_NAMES: Record<Beat['status'], string> = {
  baseline: 'Baseline',
  normal: 'Normal',
  slow: 'Slow',
  unmeasured: 'No step time',
  skipped: 'Skipped'
};

export function describeBeat({ status, step_ms, step_change }: Beat): string {
  const step = step_ms === null ? '' : `, ${formatMs(step_ms)}`;
  const change = status === 'slow' && step_change !== null ? ` (${signed(step_change, formatShare)})` : '';
  return BEAT_NAMES[status] + step + change;
}

export const runOf = (beat: Beat): RunName => ({ id: beat.id!, label: '', started: beat.started });

/** The baseline, then the window; nothing once the window's run is gone. */
export function comparedRuns(beat: Beat): RunName[] | undefined {
  return beat.id && beat.baseline
    ? [{ id: beat.baseline, label: 'Baseline', started: '' }, runOf(beat)]
    : undefined;
}

export interface Point {
  beat: Beat;
  /** From 0 at the first window to 1 at the last. */
  x: number;
}

/** For each of `columns` stretches of time, its most telling window of each status. */
export function plotted(beats: Beat[], columns: number): Point[] {
  const first = Date.parse(beats[0].started);
  const span = Date.parse(beats.at(-1)!.started) - first;
  const kept = new Map<string, Point>();
  for (const beat of beats) {
    const x = span > 0 ? (Date.parse(beat.started) - first) / span : 0;
    const key = `${Math.round(x * columns)} ${beat.status}`;
    const rival = kept.get(key)?.beat;
    if (
      !rival ||
      (Number(!!beat.id) - Number(!!rival.id) || (beat.step_ms ?? 0) - (rival.step_ms ?? 0)) >= 0
    ) {
      kept.set(key, { beat, x });
    }
  }
  return [...kept.values()].sort((a, b) => a.x - b.x);
}
