/** Steps through matches in order of time, one host after another, so that only those hosts are read. */
import { messageOf } from './loader';
import type { TimelineModel } from './model';
import { hostOf, type Place } from './source';

export class Search {
  status = '';
  private text = '';
  private current: { host: number; index: number; total: number } | null = null;
  private running = new AbortController();
  private queue = Promise.resolve();

  constructor(private readonly model: TimelineModel) {}

  setText(text: string): void {
    this.stop();
    this.current = null;
    this.text = text.trim().toLowerCase();
    this.model.highlight = '';
    this.say('');
  }

  stop(): void {
    this.running.abort();
    this.running = new AbortController();
  }

  /** Presses take turns, so that none is lost while a reply is on its way. */
  step(direction: 1 | -1): Promise<void> {
    const { signal } = this.running;
    return (this.queue = this.queue.then(async () => {
      try {
        if (!signal.aborted && this.text) {
          await this.advance(direction, signal);
        }
      } catch (error) {
        if (!signal.aborted) {
          this.say(messageOf(error));
        }
      }
    }));
  }

  private async advance(direction: 1 | -1, signal: AbortSignal): Promise<void> {
    const { model, current } = this;
    const hosts = model.outline?.hosts ?? [];
    const inView = model.visibleRows.find(row => row.type !== 'host') ?? model.visibleRows[0];
    let at = hosts.findIndex(host => host.id === (current?.host ?? inView?.host.id));
    const nextHost = (): Place => {
      at = (at + direction + hosts.length) % hosts.length;
      return { index: direction > 0 ? 0 : -1 };
    };
    let place: Place = { start: Math.floor(model.range[0]) };
    if (current) {
      const index = current.index + direction;
      place = index >= 0 && index < current.total ? { index } : nextHost();
    }
    for (let tried = 0; tried < hosts.length; tried++, place = nextHost()) {
      const host = hosts[Math.max(0, at)];
      if (tried) {
        this.say(`Searching ${host.name}…`);
      }
      const { hit, total } = await model.source.search(host.id, this.text, place, signal);
      signal.throwIfAborted();
      if (hit) {
        await model.reveal(hit, signal);
        model.highlight = this.text;
        this.current = { host: hostOf(hit.row), index: hit.index, total };
        const where = hosts.length > 1 ? ` on ${host.name}` : '';
        return this.say(`${(hit.index + 1).toLocaleString()} of ${total.toLocaleString()}${where}`);
      }
    }
    this.say('No matches');
  }

  private say(status: string): void {
    this.status = status;
    this.model.changed();
  }
}
