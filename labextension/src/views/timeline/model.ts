/** What the timeline shows and what is selected. It knows nothing of the page. */
import { Loader, messageOf } from './loader';
import { groupFold, hostFold, layOut, type Row, rowsBetween, trackFold } from './rows';
import { type Host, hostOf, type Outline, type Picked, type Range, type TimelineSource } from './source';
import { confined, padded, spanOf, zoomed } from './time';

export interface TimelineFocus {
  rangeMs: [number, number];
  hosts: string[];
}

export type Selection = { event: Picked } | { range: Range; hosts: Host[] };

const AROUND_FOCUS = 0.04;

export class TimelineModel {
  outline: Outline | null = null;
  rows: Row[] = [];
  range: Range = [0, 1];
  /** The size of the plot below the ruler, and how far it is scrolled. */
  width = 0;
  height = 0;
  top = 0;
  selection: Selection | null = null;
  /** The range that is being dragged out. */
  marking: { range: Range; hosts: Host[] } | null = null;
  /** Events without this in their names are dimmed. */
  highlight = '';
  readonly loader: Loader;
  private readonly closing = new AbortController();
  private readonly folds = new Map<string, boolean>();
  private focused: TimelineFocus | null = null;

  constructor(
    readonly source: TimelineSource,
    readonly changed: () => void
  ) {
    const wanted = () => ({
      rows: this.width > 0 ? this.visibleRows : [],
      range: this.range,
      width: this.width
    });
    this.loader = new Loader(source, this.closing.signal, wanted, () => this.arrange());
  }

  /** Also tries again after an error. */
  async load(): Promise<void> {
    this.loader.error = null;
    this.changed();
    try {
      if (!this.outline) {
        const outline = await this.source.outline(this.closing.signal);
        this.range = confined(padded(outline.opening, AROUND_FOCUS), outline.end);
        this.folds.set(hostFold(outline.unfolded), true);
        this.outline = outline;
        this.focus(this.focused);
      }
      this.arrange();
    } catch (error) {
      this.loader.error = messageOf(error);
      this.changed();
    }
  }

  close(): void {
    this.closing.abort();
  }

  get visibleRows(): Row[] {
    return rowsBetween(this.rows, this.top, this.top + this.height);
  }

  get contentHeight(): number {
    const last = this.rows.at(-1);
    return last ? last.top + last.height : 0;
  }

  timeAt(x: number): number {
    return this.range[0] + (x / this.width) * spanOf(this.range);
  }

  xOf(time: number): number {
    return ((time - this.range[0]) / spanOf(this.range)) * this.width;
  }

  resize(width: number, height: number): void {
    [this.width, this.height] = [width, height];
    this.scrollTo(this.top);
  }

  scrollTo(top: number): void {
    this.top = Math.round(Math.max(0, Math.min(top, this.contentHeight - this.height)));
    this.moved();
  }

  show(range: Range): void {
    this.range = confined(range, this.outline?.end ?? 1);
    this.moved();
  }

  showAll(): void {
    this.show([0, this.outline?.end ?? 1]);
  }

  showSelection(): void {
    if (this.selection) {
      this.show(padded(rangeOf(this.selection), 0.25));
    }
  }

  zoom(factor: number, anchor = 0.5): void {
    this.show(zoomed(this.range, factor, anchor));
  }

  pan(pixels: number): void {
    this.show([this.timeAt(pixels), this.timeAt(pixels + this.width)]);
  }

  setFold(key: string, open: boolean): void {
    this.folds.set(key, open);
    this.arrange();
  }

  select(selection: Selection | null): void {
    this.selection = selection;
    this.changed();
  }

  focus(focus: TimelineFocus | null): void {
    this.focused = focus;
    if (!focus || !this.outline) {
      return;
    }
    this.show(padded([focus.rangeMs[0] * 1e6, focus.rangeMs[1] * 1e6], AROUND_FOCUS));
    // The clearest case comes first, and the others still show their one row.
    const host = this.outline.hosts.find(({ name }) => name === focus.hosts[0]);
    if (host) {
      this.setFold(hostFold(host.id), true);
      const { top } = this.rows.find(row => row.host === host)!;
      if (top < this.top || top > this.top + this.height / 3) {
        this.scrollTo(top - this.height / 6);
      }
    }
  }

  /** Unfolds, scrolls and zooms as far as it takes to see the event, and selects it. */
  async reveal(event: Picked, signal: AbortSignal): Promise<void> {
    const host = hostOf(event.row);
    const groups = this.loader.layouts.get(host) ?? (await this.source.layout(host, signal));
    signal.throwIfAborted();
    this.loader.layouts.set(host, groups);
    const track = event.row.split('.')[0];
    const group = groups.find(({ tracks }) => tracks.some(({ id }) => trackFold(host, id) === track))!;
    [hostFold(host), groupFold(host, group), track].forEach(key => this.folds.set(key, true));
    this.selection = { event };

    const [start, end] = rangeOf(this.selection);
    const span = Math.max(event.length * 1.2, Math.min(spanOf(this.range), Math.max(event.length, 20) * 50));
    if (span !== spanOf(this.range) || start < this.range[0] || end > this.range[1]) {
      this.range = confined([(start + end - span) / 2, (start + end + span) / 2], this.outline!.end);
    }
    this.arrange();
    this.keepSelectionInSight();
  }

  keepSelectionInSight(): void {
    const { selection } = this;
    const row = selection && 'event' in selection && this.rows.find(row => row.data === selection.event.row);
    if (row && (row.top < this.top || row.top + row.height > this.top + this.height)) {
      this.scrollTo(row.top - this.height / 2);
    }
  }

  private arrange(): void {
    this.rows = layOut(this.outline?.hosts ?? [], this.loader.layouts, this.folds);
    this.scrollTo(this.top);
  }

  private moved(): void {
    this.changed();
    void this.loader.catchUp();
  }
}

export function rangeOf(selection: Selection): Range {
  return 'event' in selection
    ? [selection.event.start, selection.event.start + selection.event.length]
    : selection.range;
}
