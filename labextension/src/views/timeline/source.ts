/** What the timeline draws from. Times are nanoseconds from the run's origin. */
import type { Blocks } from './blocks';

export type Range = [number, number];

export interface Host {
  id: number;
  name: string;
  /** The kinds of the findings that single this host out. */
  findings: string[];
}

export interface Outline {
  end: number;
  opening: Range;
  unfolded: number;
  hosts: Host[];
}

export interface Track {
  id: number;
  name: string;
  lanes: number;
  open: boolean;
}

export interface Counter {
  id: number;
  name: string;
  bytes: boolean;
  low: number;
  high: number;
}

export interface Group {
  name: string;
  device: boolean;
  open: boolean;
  tracks: Track[];
  counters: Counter[];
}

/** One event. `row` is `<host>/<key>`, as in a query. */
export interface Picked {
  row: string;
  name: string;
  start: number;
  length: number;
}

export interface EventDetails {
  name: string;
  category: string;
  thread: string;
  self: number;
  attributes: [string, string][];
}

/** A match by its number, where -1 is the last; or the first from an instant on. */
export type Place = { index: number } | { start: number };

export interface Found {
  total: number;
  hit: (Picked & { index: number }) | null;
}

export interface Totals {
  ops: { name: string; count: number; total: number }[];
  more: number;
}

export interface TimelineSource {
  /** Says what a saved timeline lacks. */
  thinned?: string;
  outline(signal: AbortSignal): Promise<Outline>;
  layout(host: number, signal: AbortSignal): Promise<Group[]>;
  view(rows: string[], range: Range, bins: number, signal: AbortSignal): Promise<Map<string, Blocks>>;
  /** Null where attributes were not kept. */
  event(event: Picked, signal: AbortSignal): Promise<EventDetails | null>;
  search(host: number, text: string, place: Place, signal: AbortSignal): Promise<Found>;
  totals(hosts: number[], range: Range, signal: AbortSignal): Promise<Totals>;
}

export const hostOf = (row: string): number => parseInt(row);
