/** A name, a part, and the op's name: null for plumbing, and '' where it is the name itself. */
export type Kind = [name: string, part: string, op: string | null];

export interface PackedRow {
  gap: number[];
  length?: number[];
  kind?: number[];
  events?: number[];
  value?: number[];
}

/** One row's events in order of time, the small ones merged; or a counter's values. */
export class Blocks {
  readonly start: Float64Array;
  readonly end: Float64Array;

  /** Without `kinds`, the blocks are steps. */
  constructor(
    private readonly packed: PackedRow,
    private readonly kinds?: Kind[]
  ) {
    this.start = new Float64Array(packed.gap.length);
    this.end = new Float64Array(packed.gap.length);
    let time = 0;
    packed.gap.forEach((gap, at) => {
      this.start[at] = time += gap;
      this.end[at] = time += packed.length?.[at] ?? 0;
    });
  }

  static of(row: string, packed: PackedRow, kinds: Kind[]): Blocks {
    return new Blocks(packed, row.endsWith('/steps') ? undefined : kinds);
  }

  get count(): number {
    return this.start.length;
  }

  kind(at: number): Kind {
    const number = this.packed.kind![at];
    return this.kinds?.[number] ?? [`Step ${(number + 1).toLocaleString()}`, 'step', null];
  }

  events(at: number): number {
    return this.packed.events?.[at] ?? 1;
  }

  value(at: number): number {
    return this.packed.value![at];
  }

  /** The first block that ends at or after the time. */
  from(time: number): number {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.end[middle] < time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** The block at the time, else the nearest within `slack`, else -1. */
  near(time: number, slack: number): number {
    const next = this.from(time);
    const ahead = next < this.count ? this.start[next] - time : Infinity;
    const behind = next > 0 ? time - this.end[next - 1] : Infinity;
    return Math.min(ahead, behind) > slack ? -1 : ahead <= behind ? next : next - 1;
  }
}
