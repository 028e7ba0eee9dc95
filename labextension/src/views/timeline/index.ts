export { embeddedTimeline } from './embedded';
export type { TimelineFocus } from './model';
export { remoteTimeline } from './remote';
export type { TimelineSource } from './source';
export { Timeline } from './Timeline';
