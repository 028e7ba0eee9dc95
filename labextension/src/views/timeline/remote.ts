import { Blocks, type Kind, type PackedRow } from './blocks';
import type { Group, Range, TimelineSource } from './source';

const whole = ([start, end]: Range) => ({ start: Math.floor(start), end: Math.floor(end) + 1 });

/** A timeline whose queries go to `Timeline.answer` in Python. */
export function remoteTimeline(
  send: (query: object, signal: AbortSignal) => Promise<unknown>
): TimelineSource {
  const ask = <T>(query: object, signal: AbortSignal) => send(query, signal) as Promise<T>;
  return {
    outline: signal => ask({}, signal),
    layout: async (host, signal) => (await ask<{ groups: Group[] }>({ ask: 'layout', host }, signal)).groups,
    async view(rows, range, bins, signal) {
      const query = { ask: 'view', rows, bins, ...whole(range) };
      const reply = await ask<{ rows: Record<string, PackedRow>; kinds: Kind[] }>(query, signal);
      return new Map(rows.map(row => [row, Blocks.of(row, reply.rows[row], reply.kinds)]));
    },
    event: ({ row, start }, signal) => ask({ ask: 'event', row, start }, signal),
    search: (host, text, place, signal) => ask({ ask: 'search', host, text, ...place }, signal),
    totals: (hosts, range, signal) => ask({ ask: 'totals', hosts, ...whole(range) }, signal)
  };
}
