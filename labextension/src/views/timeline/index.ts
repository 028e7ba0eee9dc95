export type TimelineSource = object;
export type TimelineFocus = { rangeMs: [number, number]; hosts: string[] };
export const Timeline: (props: { source: TimelineSource; focus: TimelineFocus | null }) => null = () => null;
export const remoteTimeline = (ask: (query: object, signal: AbortSignal) => Promise<unknown>): TimelineSource => ask;
export const embeddedTimeline = (snapshot: unknown): TimelineSource => ({ snapshot });
