import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { messageOf, type CaptureOptions } from './backend';
import type { Memory } from './memory';
import type { Workbench } from './workbench';

const FASTEST_POLL_MS = 1_000;
const SLOWEST_POLL_MS = 15_000;
const LONGEST_BACKOFF_MS = 60_000;

export interface Beat {
  started: string;
  status: 'baseline' | 'normal' | 'slow' | 'unmeasured' | 'skipped';
  /** The run, while it is kept. */
  id: string | null;
  step_ms: number | null;
  step_change: number | null;
  baseline: string | null;
  pinned: boolean;
  message: string;
}

export interface WatchState {
  running: boolean;
  every_s?: number;
  duration_s?: number;
  keep?: number;
  beats: Beat[];
}

export interface WatchPlan {
  every: string;
  keep: string;
}

export interface WatchBackend {
  watch(): Promise<WatchState>;
  startWatch(request: CaptureOptions & WatchPlan & { hosts?: string[] }): Promise<WatchState>;
  stopWatch(): Promise<WatchState>;
}

/** The server's watch, followed while it runs even when the sidebar is hidden. */
export class Watch {
  state: WatchState = { running: false, beats: [] };
  plan: WatchPlan;
  error = '';
  switching = false;
  readonly changed = new Signal<this, void>(this);
  /** The first of consecutive slow windows, unless this browser has already been told of them. */
  readonly slowed = new Signal<this, Beat>(this);

  private poll: Poll;
  private switches = 0;
  private lastSlowSeen?: string;

  constructor(
    private backend: WatchBackend,
    readonly workbench: Workbench,
    private memory: Memory
  ) {
    this.plan = { every: '5m', keep: '20', ...memory.recall<WatchPlan>('watch-plan') };
    this.lastSlowSeen = memory.recall('last-slow-window');
    this.poll = new Poll({
      factory: () => this.load(),
      frequency: { interval: SLOWEST_POLL_MS, backoff: true, max: LONGEST_BACKOFF_MS },
      standby: () => !(this.state.running || workbench.state.visible) || 'when-hidden'
    });
  }

  setPlan(change: Partial<WatchPlan>): void {
    this.plan = { ...this.plan, ...change };
    this.memory.remember('watch-plan', this.plan);
    this.changed.emit();
  }

  /** Picks up a watch begun before this page was loaded. */
  async resume(): Promise<void> {
    await Promise.allSettled([this.load()]);
    await this.poll.schedule();
  }

  async toggle(): Promise<void> {
    if (this.switching) {
      return;
    }
    this.switching = true;
    await this.workbench.attempt('watch', async () => {
      this.changed.emit();
      const state = await (this.state.running ? this.backend.stopWatch() : this.start());
      this.switches++;
      this.accept(state);
    });
    this.switching = false;
    this.changed.emit();
    // A refusal may mean that another page has switched it.
    await this.poll.refresh();
  }

  dispose(): void {
    this.poll.dispose();
    Signal.clearData(this);
  }

  private async start(): Promise<WatchState> {
    const { workbench } = this;
    const chosen = await workbench.requireChosen();
    // Without names, the server looks the hosts up for each window, so pods can come and go.
    const hosts = chosen.length < workbench.capturable.length ? chosen : undefined;
    return this.backend.startWatch({ ...workbench.state.options, ...this.plan, hosts });
  }

  private async load(): Promise<void> {
    const switches = this.switches;
    try {
      const state = await this.backend.watch();
      this.error = '';
      if (switches === this.switches) {
        this.accept(state);
      }
    } catch (error) {
      this.error = messageOf(error);
      throw error;
    } finally {
      this.changed.emit();
    }
  }

  private accept(state: WatchState): void {
    const before = this.state;
    this.state = state;
    const wanted = !state.running ? Infinity : state.beats.length ? (state.every_s! * 1000) / 2 : 0;
    const interval = Math.min(Math.max(wanted, FASTEST_POLL_MS), SLOWEST_POLL_MS);
    this.poll.frequency = { ...this.poll.frequency, interval };

    const hasNews =
      before.running !== state.running || before.beats.at(-1)?.started !== state.beats.at(-1)?.started;
    if (hasNews && this.workbench.state.visible) {
      void this.workbench.resume();
    }
    this.announce(lastSlowSpell(state.beats));
  }

  private announce(spell: Beat[]): void {
    const newest = spell.at(-1);
    if (newest && newest.started !== this.lastSlowSeen) {
      if (!spell.some(beat => beat.started === this.lastSlowSeen)) {
        this.slowed.emit(spell[0]);
      }
      this.lastSlowSeen = newest.started;
      this.memory.remember('last-slow-window', newest.started);
    }
  }
}

/** The newest consecutive slow windows. One that was skipped is no sign of recovery. */
export function lastSlowSpell(beats: Beat[]): Beat[] {
  const traced = beats.filter(beat => beat.status !== 'skipped');
  const isSlow = traced.map(beat => beat.status === 'slow');
  const last = isSlow.lastIndexOf(true);
  return last < 0 ? [] : traced.slice(isSlow.lastIndexOf(false, last) + 1, last + 1);
}
