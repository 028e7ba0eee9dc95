/** What lies under a point of the canvas. */
import type { TimelineModel } from './model';
import { counterText } from './paint';
import { RULER_HEIGHT, rowsBetween } from './rows';
import type { Picked, Range } from './source';
import { lengthText, spanOf } from './time';

const SLACK_PIXELS = 3;

export interface Pointed {
  title: string;
  detail: string;
  range?: Range;
  /** Set where the block is exactly one event. */
  event?: Picked;
  merged?: boolean;
}

export const contentY = (model: TimelineModel, y: number): number => y - RULER_HEIGHT + model.top;

export function pointAt(model: TimelineModel, x: number, y: number): Pointed | null {
  const [row] = y < RULER_HEIGHT ? [] : rowsBetween(model.rows, contentY(model, y), contentY(model, y));
  const blocks = model.loader.blocks(row?.data);
  if (!blocks) {
    return null;
  }
  const time = model.timeAt(x);
  if (row.counter) {
    const at = blocks.from(time) - 1;
    return at < 0 ? null : { title: row.counter.name, detail: counterText(row.counter, blocks.value(at)) };
  }
  const at = blocks.near(time, (SLACK_PIXELS * spanOf(model.range)) / model.width);
  if (at < 0) {
    return null;
  }
  const [name] = blocks.kind(at);
  const range: Range = [blocks.start[at], blocks.end[at]];
  const [count, length] = [blocks.events(at), lengthText(spanOf(range))];
  if (row.type === 'host') {
    const title = count > 1 ? `Mostly ${name.toLowerCase()}` : name;
    return { title, detail: `${length} on ${row.host.name}`, range };
  }
  if (row.type === 'steps') {
    return { title: count > 1 ? `${count.toLocaleString()} steps` : name, detail: length, range };
  }
  if (count > 1) {
    const title = `${count.toLocaleString()} events, such as ${name}`;
    return { title, detail: `${length} · click to zoom in`, range, merged: true };
  }
  const event = { row: row.data!, name, start: range[0], length: spanOf(range) };
  return { title: name, detail: length, range, event };
}
