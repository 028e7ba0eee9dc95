/** Draws the ruler and the rows in view. */
import { formatBytes } from '../format';
import type { Blocks } from './blocks';
import { rangeOf, type TimelineModel } from './model';
import type { Palette } from './palette';
import { hostsOf, type Row, RULER_HEIGHT } from './rows';
import type { Counter } from './source';
import { lengthText, spanOf, ticks } from './time';

const NARROWEST_LABEL = 28;
const NARROWEST_STEP = 12;

export const counterText = (counter: Counter, value: number): string =>
  counter.bytes ? formatBytes(value) : value.toLocaleString(undefined, { maximumSignificantDigits: 4 });

export function paint(canvas: HTMLCanvasElement, model: TimelineModel, palette: Palette): void {
  const ratio = window.devicePixelRatio;
  const [width, height] = [model.width, model.height + RULER_HEIGHT].map(size => Math.round(size * ratio));
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
  }
  const context = canvas.getContext('2d')!;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.font = palette.font;
  context.textBaseline = 'middle';
  new Painter(context, model, palette, ratio).frame();
}

class Painter {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly model: TimelineModel,
    private readonly palette: Palette,
    private readonly ratio: number
  ) {}

  frame(): void {
    const { model, palette } = this;
    const rows = model.visibleRows;
    this.fill(palette.surface, 0, 0, model.width, model.height + RULER_HEIGHT);
    for (const row of rows.filter(({ type }) => type === 'host')) {
      this.fill(palette.raised, 0, this.y(row), model.width, row.height);
      this.fill(palette.rule, 0, this.y(row) - 1, model.width, 1);
    }
    for (const host of hostsOf(rows)) {
      this.stepLines(rows.filter(row => row.host === host));
    }
    for (const row of rows) {
      const blocks = model.loader.blocks(row.data);
      if (blocks && row.counter) {
        this.counter(row, row.counter, blocks);
      } else if (blocks) {
        this.blocks(row, blocks);
      }
    }
    this.selection(rows);
    this.ruler();
  }

  private blocks(row: Row, blocks: Blocks): void {
    const { model, context, palette } = this;
    const inset = row.type === 'host' ? 5 : row.type === 'group' ? 2 : 0;
    const [y, height] = [this.y(row) + inset, row.height - 2 * inset - 1];
    const holdsEvents = row.type !== 'host' && row.type !== 'steps';
    let drawnTo = -Infinity;
    for (
      let at = blocks.from(model.range[0]);
      at < blocks.count && blocks.start[at] <= model.range[1];
      at++
    ) {
      const left = this.x(blocks.start[at]);
      const right = Math.max(this.x(blocks.end[at]), left + 1);
      if (right <= drawnTo) {
        continue;
      }
      drawnTo = right;
      const [name, part] = blocks.kind(at);
      const merged = row.type !== 'host' && blocks.events(at) > 1;
      const dimmed = holdsEvents && model.highlight && !name.toLowerCase().includes(model.highlight);
      const width = right - left > 3 && row.type !== 'host' ? right - left - 1 : right - left;
      const { fill, ink } = row.type === 'steps' ? { fill: '', ink: palette.soft } : palette.of(part);
      context.globalAlpha = dimmed ? 0.2 : 1;
      if (fill || merged) {
        this.fill(fill || palette.raised, left, y, width, height);
      }
      if (width >= NARROWEST_LABEL) {
        const length = lengthText(blocks.end[at] - blocks.start[at]);
        const many = `${blocks.events(at).toLocaleString()} ${holdsEvents ? 'events' : 'steps'}`;
        const texts = merged ? [many] : holdsEvents ? [name] : [`${name} · ${length}`, name];
        context.globalAlpha = dimmed ? 0.5 : 1;
        this.label(texts, dimmed ? palette.soft : ink, left, y + height / 2, width, holdsEvents && !merged);
      }
    }
    context.globalAlpha = 1;
  }

  /** The first text that fits; else, if it may be cut, as much of the last as does. */
  private label(texts: string[], ink: string, left: number, y: number, width: number, mayCut: boolean): void {
    const { context } = this;
    const x = Math.max(left, 0) + 4;
    const room = Math.min(left + width, this.model.width) - x - 3;
    const fits = (text: string) => context.measureText(text).width <= room;
    let text = texts.find(fits);
    if (text === undefined && mayCut) {
      const whole = texts.at(-1)!;
      let kept = Math.floor((whole.length * room) / context.measureText(whole).width);
      while (kept > 1 && !fits(`${whole.slice(0, kept)}…`)) {
        kept--;
      }
      text = kept > 1 ? `${whole.slice(0, kept)}…` : undefined;
    }
    if (text) {
      context.fillStyle = ink;
      context.fillText(text, x, y + 0.5);
    }
  }

  private counter(row: Row, counter: Counter, blocks: Blocks): void {
    const { model, context, palette } = this;
    const bottom = this.y(row) + row.height - 3;
    const scale = (row.height - 7) / (counter.high - counter.low || 1);
    const first = Math.max(0, blocks.from(model.range[0]) - 1);
    if (!blocks.count) {
      return;
    }
    const line = new Path2D();
    for (let at = first; at < blocks.count && blocks.start[at] <= model.range[1]; at++) {
      const y = bottom - (blocks.value(at) - counter.low) * scale;
      line.lineTo(this.x(blocks.start[at]), y);
      line.lineTo(this.x(blocks.start[at + 1] ?? Infinity), y);
    }
    context.strokeStyle = context.fillStyle = palette.accent;
    context.lineWidth = 1;
    context.stroke(line);
    line.lineTo(this.x(Infinity), bottom);
    line.lineTo(this.x(blocks.start[first]), bottom);
    context.globalAlpha = 0.15;
    context.fill(line);
    context.globalAlpha = 1;
  }

  private stepLines(rows: Row[]): void {
    const { model } = this;
    const steps = model.loader.blocks(`${rows[0].host.id}/steps`);
    const [top, last] = [this.y(rows[0]), rows.at(-1)!];
    this.context.globalAlpha = 0.45;
    for (let at = steps?.from(model.range[0]) ?? 0; steps && steps.start[at] <= model.range[1]; at++) {
      if (steps.events(at) === 1 && model.xOf(steps.end[at]) - model.xOf(steps.start[at]) >= NARROWEST_STEP) {
        for (const time of at === steps.count - 1 ? [steps.start[at], steps.end[at]] : [steps.start[at]]) {
          this.fill(this.palette.soft, this.x(time), top, 1, this.y(last) + last.height - top);
        }
      }
    }
    this.context.globalAlpha = 1;
  }

  private selection(rows: Row[]): void {
    const { model, context, palette } = this;
    const selection = model.marking ?? model.selection;
    if (!selection) {
      return;
    }
    const [left, right] = rangeOf(selection).map(time => this.x(time));
    if ('event' in selection) {
      for (const row of rows.filter(({ data }) => data === selection.event.row)) {
        const y = this.y(row) + (row.type === 'group' ? 2 : 0);
        context.strokeStyle = palette.text;
        context.lineWidth = 2;
        context.strokeRect(left - 1, y - 1, Math.max(right - left, 1) + 1, 19);
      }
      return;
    }
    context.globalAlpha = 0.6;
    this.fill(palette.surface, 0, RULER_HEIGHT, left, model.height);
    this.fill(palette.surface, right, RULER_HEIGHT, model.width - right, model.height);
    for (const row of rows.filter(({ host }) => !selection.hosts.includes(host))) {
      this.fill(palette.surface, left, this.y(row), right - left, row.height);
    }
    context.globalAlpha = 1;
    [left, right].forEach(x => this.fill(palette.accent, x, RULER_HEIGHT, 1, model.height));
  }

  private ruler(): void {
    const { model, context, palette } = this;
    this.fill(palette.surface, 0, 0, model.width, RULER_HEIGHT);
    this.fill(palette.rule, 0, RULER_HEIGHT - 1, model.width, 1);
    for (const { time, text } of ticks(model.range, model.width)) {
      const x = this.x(time);
      this.fill(palette.rule, x, 6, 1, RULER_HEIGHT - 6);
      this.label([text], palette.soft, x, 13, Infinity, false);
    }
    // Where the view lies in the whole run.
    const share = model.width / model.outline!.end;
    this.fill(palette.raised, 0, 0, model.width, 3);
    this.fill(palette.accent, model.range[0] * share, 0, Math.max(3, spanOf(model.range) * share), 3);

    const selection = model.marking ?? model.selection;
    if (selection && 'range' in selection) {
      const [left, right] = selection.range.map(time => Math.max(-1, Math.min(this.x(time), model.width)));
      const text = lengthText(spanOf(selection.range));
      const width = Math.max(right - left + 1, context.measureText(text).width + 8);
      if (right >= 0 && left < model.width) {
        this.fill(palette.accent, (left + right + 1 - width) / 2, 5, width, RULER_HEIGHT - 5);
        context.fillStyle = palette.surface;
        context.fillText(text, (left + right - context.measureText(text).width) / 2, 15);
      }
    }
  }

  /** On a whole device pixel, and never far off the canvas, where its arithmetic fails. */
  private x(time: number): number {
    const x = Math.max(-8, Math.min(this.model.xOf(time), this.model.width + 8));
    return Math.round(x * this.ratio) / this.ratio;
  }

  private y(row: Row): number {
    return row.top - this.model.top + RULER_HEIGHT;
  }

  private fill(colour: string, x: number, y: number, width: number, height: number): void {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }
}
