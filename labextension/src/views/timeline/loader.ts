/** Keeps the rows in view loaded, with one request at a time and none for a view already left. */
import type { Blocks } from './blocks';
import { hostsOf, type Row } from './rows';
import { type Group, hostOf, type Range, type TimelineSource } from './source';
import { padded, spanOf } from './time';

// A little more than the view is fetched, so that a short pan needs nothing.
const MARGIN = 0.25;
const ZOOM_SLACK = 1.2;
const MOST_BINS = 4096;
const MOST_ROWS = 100;
// A host may have to be read first, and a few at a time keep the picture filling in.
const MOST_NEW_HOSTS = 4;
const MOST_KEPT_ROWS = 1000;

export interface Wanted {
  rows: Row[];
  range: Range;
  width: number;
}

export class Loader {
  readonly layouts = new Map<number, Group[]>();
  busy = false;
  error: string | null = null;
  private readonly loaded = new Map<string, { blocks: Blocks; range: Range; perPixel: number }>();

  constructor(
    private readonly source: TimelineSource,
    private readonly signal: AbortSignal,
    private readonly wanted: () => Wanted,
    private readonly changed: () => void
  ) {}

  blocks(row: string | undefined): Blocks | undefined {
    return row ? this.loaded.get(row)?.blocks : undefined;
  }

  async catchUp(): Promise<void> {
    if (this.busy || this.error !== null) {
      return;
    }
    this.busy = true;
    try {
      for (let request; !this.signal.aborted && (request = this.next());) {
        await request;
        this.changed();
      }
    } catch (error) {
      this.error = messageOf(error);
      this.changed();
    }
    this.busy = false;
  }

  private next(): Promise<void> | undefined {
    const { rows, range, width } = this.wanted();
    const unread = rows.find(row => row.type === 'note' && !this.layouts.has(row.host.id));
    if (unread) {
      return this.loadLayout(unread.host.id);
    }
    const perPixel = spanOf(range) / width;
    const names = [...hostsOf(rows).map(host => `${host.id}/steps`), ...rows.flatMap(row => row.data ?? [])];
    const stale = [...new Set(names)].filter(name => {
      const had = this.loaded.get(name);
      return (
        !had || had.range[0] > range[0] || had.range[1] < range[1] || had.perPixel > perPixel * ZOOM_SLACK
      );
    });
    const postponed = [...new Set(stale.filter(name => !this.loaded.has(name)).map(hostOf))].slice(
      MOST_NEW_HOSTS
    );
    const batch = stale.filter(name => !postponed.includes(hostOf(name))).slice(0, MOST_ROWS);
    return batch.length ? this.loadRows(batch, padded(range, MARGIN), width, perPixel) : undefined;
  }

  private async loadLayout(host: number): Promise<void> {
    this.layouts.set(host, await this.source.layout(host, this.signal));
  }

  private async loadRows(rows: string[], range: Range, width: number, perPixel: number): Promise<void> {
    const reply = await this.source.view(rows, range, Math.min(MOST_BINS, Math.ceil(width)), this.signal);
    for (const [row, blocks] of reply) {
      this.loaded.delete(row);
      this.loaded.set(row, { blocks, range, perPixel });
    }
    [...this.loaded.keys()].slice(0, -MOST_KEPT_ROWS).forEach(row => this.loaded.delete(row));
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
