/** Arithmetic on the visible range, and times as text. All in nanoseconds. */
import type { Range } from './source';

const NARROWEST = 20;
const UNITS: [number, string][] = [
  [1e9, 's'],
  [1e6, 'ms'],
  [1e3, 'µs'],
  [1, 'ns']
];

export const spanOf = ([start, end]: Range): number => end - start;

export function padded([start, end]: Range, fraction: number): Range {
  const margin = (end - start) * fraction;
  return [start - margin, end + margin];
}

/** Keeps the range's width where it can, and the range inside a run that ends at `end`. */
export function confined(range: Range, end: number): Range {
  const span = Math.min(Math.max(spanOf(range), NARROWEST), Math.max(end, NARROWEST));
  const start = Math.max(0, Math.min(range[0] - (span - spanOf(range)) / 2, end - span));
  return [start, start + span];
}

/** What lies at `anchor`, from 0 to 1 across the range, stays there. */
export function zoomed(range: Range, factor: number, anchor: number): Range {
  const span = Math.max(spanOf(range) * factor, NARROWEST);
  const start = range[0] + (spanOf(range) - span) * anchor;
  return [start, start + span];
}

const unitOf = (ns: number) => UNITS.find(([size]) => Math.abs(ns) >= size * 0.9995) ?? UNITS[3];

export function lengthText(ns: number): string {
  const [size, unit] = unitOf(ns);
  return `${ns >= 1e12 ? Math.round(ns / size) : Number((ns / size).toPrecision(3))} ${unit}`;
}

/** With enough digits to tell instants `precision` apart. */
export function instantText(ns: number, precision: number, scale = ns): string {
  const [size, unit] = unitOf(scale);
  const digits = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, precision)) - 1e-9));
  return `${(ns / size).toFixed(digits)} ${unit}`;
}

export function ticks([start, end]: Range, width: number): { time: number; text: string }[] {
  const label = instantText(end, (end - start) / 10);
  const least = Math.max(1, ((end - start) * (40 + 7 * label.length)) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map(multiple => multiple * power).find(size => size >= least)!;
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.max(0, Math.floor(end / step) - first + 1) }, (_, at) => {
    const time = (first + at) * step;
    return { time, text: instantText(time, step, end) };
  });
}
