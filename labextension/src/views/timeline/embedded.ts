import { Blocks, type Kind, type PackedRow } from './blocks';
import type { Group, Outline, Picked, TimelineSource, Totals } from './source';

interface Snapshot {
  outline: Outline;
  layouts: Record<string, Group[]>;
  rows: Record<string, PackedRow>;
  kinds: Kind[];
  thinned: boolean;
  hostsLeftOut: number;
}

const MOST_TOTALS = 200;

/** A timeline that answers from `Timeline.snapshot`, with no server. */
export function embeddedTimeline(saved: unknown): TimelineSource {
  const snapshot = saved as Snapshot;
  const unpacked = new Map<string, Blocks>();

  function blocksOf(row: string): Blocks {
    if (!unpacked.has(row)) {
      unpacked.set(row, Blocks.of(row, snapshot.rows[row] ?? { gap: [] }, snapshot.kinds));
    }
    return unpacked.get(row)!;
  }

  /** The host's events that were saved one by one. */
  function* eventsOf(host: number): Generator<Picked & { op: string | null }> {
    for (const track of (snapshot.layouts[host] ?? []).flatMap(group => group.tracks)) {
      for (let lane = 0; lane < track.lanes; lane++) {
        const row = `${host}/t${track.id}.${lane}`;
        const blocks = blocksOf(row);
        for (let at = 0; at < blocks.count; at++) {
          if (blocks.events(at) === 1) {
            const [name, , op] = blocks.kind(at);
            yield { row, name, op, start: blocks.start[at], length: blocks.end[at] - blocks.start[at] };
          }
        }
      }
    }
  }

  return {
    thinned: snapshot?.thinned ? describeThinning(snapshot) : undefined,
    outline: async () => snapshot.outline,
    layout: async host => snapshot.layouts[host] ?? [],
    view: async rows => new Map(rows.map(row => [row, blocksOf(row)])),
    event: async () => null,
    async search(host, text, place) {
      const wanted = text.toLowerCase();
      const matches = [...eventsOf(host)]
        .filter(event => event.name.toLowerCase().includes(wanted))
        .sort((a, b) => a.start - b.start);
      const index =
        'index' in place
          ? (place.index + matches.length) % matches.length
          : Math.max(
              0,
              matches.findIndex(event => event.start >= place.start)
            );
      return { total: matches.length, hit: matches.length ? { ...matches[index], index } : null };
    },
    async totals(hosts, [start, end]) {
      const ops = new Map<string, Totals['ops'][number]>();
      for (const event of hosts.flatMap(host => [...eventsOf(host)])) {
        if (event.op !== null && event.start < end && event.start + event.length > start) {
          const name = event.op || event.name;
          const op = ops.get(name) ?? { name, count: 0, total: 0 };
          op.count += 1;
          op.total += Math.min(end, event.start + event.length) - Math.max(start, event.start);
          ops.set(name, op);
        }
      }
      const sorted = [...ops.values()].sort((a, b) => b.total - a.total);
      return { ops: sorted.slice(0, MOST_TOTALS), more: Math.max(0, sorted.length - MOST_TOTALS) };
    }
  };
}

function describeThinning({ outline, layouts, hostsLeftOut }: Snapshot): string {
  const detailed = Object.keys(layouts).length;
  const all = outline.hosts.length + hostsLeftOut;
  return [
    'This saved timeline is thinned. Where short events are merged, search and totals skip them.',
    hostsLeftOut > 0 && `It shows ${outline.hosts.length} of ${all} hosts.`,
    detailed < all && `Threads are kept for ${detailed} of ${all} hosts.`,
    'Open the run in JupyterLab for every event.'
  ]
    .filter(Boolean)
    .join(' ');
}
