/** The mouse, the touchpad and the keyboard. */
import type { TimelineModel } from './model';
import { contentY, pointAt } from './pointing';
import { hostsOf, RULER_HEIGHT, rowsBetween } from './rows';
import type { Range } from './source';
import { padded } from './time';

const CLICK_PIXELS = 4;
const KEY_ZOOM = 1.4;
const LINE_PIXELS = 20;
const MOST_TOTALLED_HOSTS = 16;

export interface Point {
  x: number;
  y: number;
}

export class Gestures {
  /** Where the pointer rests on the canvas. */
  hover: Point | null = null;
  private drag: { from: Point; last: Point; time: number; marks: boolean; moved: boolean } | null = null;

  constructor(private readonly model: TimelineModel) {}

  down(event: PointerEvent): void {
    if (event.button === 0) {
      const from = pointOf(event);
      const marks = event.shiftKey || from.y < RULER_HEIGHT;
      this.drag = { from, last: from, time: this.model.timeAt(from.x), marks, moved: false };
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
    }
  }

  move(event: PointerEvent): void {
    const { model, drag } = this;
    const point = pointOf(event);
    this.hover = drag ? null : point;
    if (drag && (drag.moved ||= Math.hypot(point.x - drag.from.x, point.y - drag.from.y) > CLICK_PIXELS)) {
      if (drag.marks) {
        const time = model.timeAt(Math.max(0, Math.min(point.x, model.width)));
        const range: Range = [Math.min(drag.time, time), Math.max(drag.time, time)];
        const [top, bottom] = [drag.from.y, point.y].map(y => contentY(model, y)).sort((a, b) => a - b);
        const crossed = drag.from.y < RULER_HEIGHT ? [] : rowsBetween(model.rows, top, bottom);
        const hosts = hostsOf(crossed.length ? crossed : model.visibleRows).slice(0, MOST_TOTALLED_HOSTS);
        model.marking = { range, hosts };
      } else {
        model.pan(drag.last.x - point.x);
        model.scrollTo(model.top + drag.last.y - point.y);
      }
      drag.last = point;
    }
    model.changed();
  }

  up(): void {
    const { model, drag } = this;
    if (model.marking) {
      model.select(model.marking);
    } else if (drag && !drag.moved) {
      this.click(drag.from);
    }
    this.leave();
  }

  leave(): void {
    this.drag = this.hover = this.model.marking = null;
    this.model.changed();
  }

  doubleClick(event: MouseEvent): void {
    const { x, y } = pointOf(event);
    const pointed = pointAt(this.model, x, y);
    if (pointed?.range) {
      this.model.show(padded(pointed.range, 0.1));
    }
  }

  /** Until the timeline has the focus, a plain wheel scrolls as it does anywhere else. */
  wheel(event: WheelEvent, hasFocus: boolean): void {
    const { model } = this;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    // A touchpad's pinch arrives as a wheel with Ctrl, in much smaller steps.
    const pinch = event.ctrlKey || event.metaKey;
    if (!pinch && (event.shiftKey || Math.abs(across) > Math.abs(down))) {
      model.pan(across || down);
    } else if (pinch || hasFocus) {
      const amount = Math.max(-0.35, Math.min(down * (pinch ? 0.01 : 0.003), 0.35));
      model.zoom(Math.exp(amount), pointOf(event).x / model.width);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** Whether the key was one of the timeline's. */
  key(event: KeyboardEvent): boolean {
    const { model } = this;
    const anchor = this.hover ? this.hover.x / model.width : 0.5;
    // WASD goes by position, so that it works on any keyboard layout.
    const actions: [string[], () => void][] = [
      [['KeyW', '+', '='], () => model.zoom(1 / KEY_ZOOM, anchor)],
      [['KeyS', '-'], () => model.zoom(KEY_ZOOM, anchor)],
      [['KeyA', 'ArrowLeft'], () => model.pan(-model.width / 8)],
      [['KeyD', 'ArrowRight'], () => model.pan(model.width / 8)],
      [['ArrowUp'], () => model.scrollTo(model.top - 2 * LINE_PIXELS)],
      [['ArrowDown'], () => model.scrollTo(model.top + 2 * LINE_PIXELS)],
      [['0'], () => model.showAll()],
      [['f'], () => model.showSelection()],
      [['Escape'], () => model.select(null)]
    ];
    const action = actions.find(([keys]) => keys.includes(event.code) || keys.includes(event.key))?.[1];
    action?.();
    return Boolean(action);
  }

  private click({ x, y }: Point): void {
    const { model } = this;
    const pointed = pointAt(model, x, y);
    if (pointed?.merged) {
      model.zoom(1 / 8, x / model.width);
    } else if (pointed?.event) {
      model.select({ event: pointed.event });
    } else {
      const hosts = hostsOf(rowsBetween(model.rows, contentY(model, y), contentY(model, y)));
      model.select(pointed?.range ? { range: pointed.range, hosts } : null);
    }
  }
}

function pointOf(event: MouseEvent): Point {
  const box = (event.currentTarget as Element).getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}
