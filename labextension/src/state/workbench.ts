import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { messageOf } from './backend';
import type { Backend, Capture, CaptureOptions, Host, Settings } from './backend';
import type { Verdict } from './results';

/** Where an error is shown: the first two when a list cannot be loaded, the rest beside an action. */
type Place = 'hostList' | 'captureList' | 'hosts' | 'notebooks' | 'capture' | 'watch' | 'history';

export interface State {
  settings: Settings | null;
  hosts: Host[] | null;
  captures: Capture[] | null;
  /** Names of the checked hosts; null is every host, those found later too. */
  selected: string[] | null;
  options: CaptureOptions;
  starting: boolean;
  visible: boolean;
  errors: Partial<Record<Place, string>>;
}

const HOSTS_EVERY_MS = 5_000;
const CAPTURES_EVERY_MS = 15_000;
const PROGRESS_EVERY_MS = 250;
const LONGEST_BACKOFF_MS = 60_000;
/** Each list of hosts dials them all, and each report of progress names them all. */
const HOSTS_PER_PACE = 100;
const PROGRESS_HOSTS_PER_PACE = 250;

/** The page's copy of the hosts and captures, kept fresh, and the actions on them. */
export class Workbench {
  state: State = {
    settings: null,
    hosts: null,
    captures: null,
    selected: null,
    options: {
      duration: '2s',
      delay: '0s',
      retries: 0,
      label: '',
      host_tracer_level: 2,
      device_tracer_level: 1,
      python_tracer_level: 0,
      memory: 0
    },
    starting: false,
    visible: false,
    errors: {}
  };
  readonly changed = new Signal<this, void>(this);
  readonly finished = new Signal<this, Capture>(this);

  private verdicts = new Map<string, Promise<Verdict>>();
  private polls: Poll[] = [];
  private hostsRequest = 0;
  private hostsShown = 0;
  /** What changed (null: was deleted) while the newest list request was under way, and so outranks it. */
  private newerThanList = new Map<string, Capture | null>();

  constructor(readonly backend: Backend) {
    const hostsPace = () => this.capturable.length / HOSTS_PER_PACE;
    const progressPace = () => (this.running[0]?.hosts.length ?? 0) / PROGRESS_HOSTS_PER_PACE;
    this.poll(HOSTS_EVERY_MS, () => this.state.visible, this.loadHosts, hostsPace);
    this.poll(CAPTURES_EVERY_MS, () => this.state.visible, this.loadCaptures);
    if (backend.subscribe) {
      backend.subscribe(capture => this.accept(capture));
    } else {
      this.poll(PROGRESS_EVERY_MS, () => this.running.length > 0, this.loadProgress, progressPace);
    }
  }

  get capturable(): Host[] {
    return (this.state.hosts ?? []).filter(host => host.address);
  }

  get chosen(): string[] {
    const names = this.capturable.map(host => host.name);
    const selected = new Set(this.state.selected ?? names);
    return names.filter(name => selected.has(name));
  }

  /** A watch's captures come and go unannounced. */
  get running(): Capture[] {
    return (this.state.captures ?? []).filter(
      ({ status, metadata }) => status === 'running' && !metadata?.watch
    );
  }

  get busy(): boolean {
    return this.state.starting || this.running.length > 0;
  }

  setVisible(visible: boolean): void {
    const appeared = visible && !this.state.visible;
    this.update({ visible });
    if (appeared) {
      void this.refresh();
    }
  }

  select(names: string[] | null): void {
    this.update({ selected: names });
  }

  check(hosts: Host[], checked: boolean): void {
    const names = new Set(this.chosen);
    hosts.forEach(({ name }) => (checked ? names.add(name) : names.delete(name)));
    this.checkOnly([...names]);
  }

  checkOnly(names: string[]): void {
    this.select(names.length === this.capturable.length ? null : names);
  }

  setOptions(options: Partial<CaptureOptions>): void {
    this.update({ options: { ...this.state.options, ...options } });
  }

  async refresh(): Promise<void> {
    await Promise.allSettled([this.loadHosts(), this.loadCaptures()]);
  }

  /** Picks up captures begun before this page was loaded, without dialling any host. */
  async resume(): Promise<void> {
    await Promise.allSettled([this.loadCaptures()]);
  }

  addHosts(text: string): Promise<boolean> {
    return this.attempt('hosts', async () => {
      const known = new Set(this.capturable.map(host => host.name));
      await this.backend.addHosts(text);
      await this.loadHosts();
      if (this.state.selected) {
        const added = this.capturable.map(host => host.name).filter(name => !known.has(name));
        this.select([...new Set([...this.chosen, ...added])]);
      }
    });
  }

  removeHost(entry: string): Promise<boolean> {
    return this.attempt('hosts', async () => {
      await this.backend.removeHost(entry);
      this.update({ hosts: this.state.hosts?.filter(host => host.entry !== entry) ?? null });
      await this.loadHosts();
    });
  }

  start(): Promise<boolean> {
    return this.launch('capture', async options =>
      this.backend.start({ ...options, hosts: await this.requireChosen() })
    );
  }

  async requireChosen(): Promise<string[]> {
    if (!this.state.hosts) {
      await this.loadHosts();
    }
    if (!this.chosen.length) {
      throw new Error(
        this.capturable.length
          ? 'No host is checked. Check at least one.'
          : 'There is no host to trace. Add one.'
      );
    }
    return this.chosen;
  }

  /** Begins a capture with the form's options, and follows it. */
  async launch(place: Place, begin: (options: CaptureOptions) => Promise<Capture>): Promise<boolean> {
    this.update({ starting: true });
    const started = await this.attempt(place, async () => this.accept(await begin(this.state.options)));
    this.update({ starting: false });
    return started;
  }

  stop(id: string): Promise<boolean> {
    return this.attempt('capture', async () => this.accept(await this.backend.stop(id)));
  }

  cancel(id: string): Promise<boolean> {
    return this.attempt('capture', async () => this.accept(await this.backend.cancel(id)));
  }

  delete(id: string): Promise<boolean> {
    return this.attempt('history', async () => {
      await this.backend.delete(id);
      this.verdicts.delete(id);
      this.newerThanList.set(id, null);
      this.update({ captures: replaced(this.state.captures ?? [], id, null) });
    });
  }

  /** Asks once for each run, unless it fails. */
  verdict(id: string): Promise<Verdict> {
    if (!this.verdicts.has(id)) {
      const verdict = this.backend.verdict(id);
      this.verdicts.set(id, verdict);
      verdict.catch(() => this.verdicts.delete(id));
    }
    return this.verdicts.get(id)!;
  }

  /** Runs an action, and shows its failure in `place` until that place's next action. */
  async attempt(place: Place, action: () => Promise<void>): Promise<boolean> {
    this.setError(place, undefined);
    try {
      await action();
      return true;
    } catch (error) {
      this.setError(place, messageOf(error));
      return false;
    }
  }

  dispose(): void {
    this.polls.forEach(poll => poll.dispose());
    Signal.clearData(this);
  }

  /** A `pace` above 1 stretches the interval. */
  private poll(interval: number, wanted: () => boolean, load: () => Promise<void>, pace = () => 1): void {
    const max = Math.min(interval * 20, LONGEST_BACKOFF_MS);
    const poll: Poll = new Poll({
      factory: async () => {
        await load();
        poll.frequency = { ...poll.frequency, interval: Math.min(interval * Math.max(1, pace()), max) };
      },
      frequency: { interval, backoff: true, max },
      standby: () => !wanted() || 'when-hidden'
    });
    this.polls.push(poll);
  }

  private loadHosts = (): Promise<void> =>
    this.load('hostList', async () => {
      const request = ++this.hostsRequest;
      const [settings, hosts] = await Promise.all([
        this.state.settings ?? this.backend.settings(),
        this.backend.hosts()
      ]);
      if (request > this.hostsShown) {
        this.hostsShown = request;
        this.update({ settings, hosts });
      }
    });

  private loadCaptures = (): Promise<void> =>
    this.load('captureList', async () => {
      const newer = (this.newerThanList = new Map<string, Capture | null>());
      let captures = await this.backend.captures();
      if (newer === this.newerThanList) {
        newer.forEach((capture, id) => (captures = replaced(captures, id, capture)));
        this.setCaptures(captures);
      }
    });

  private loadProgress = async (): Promise<void> => {
    try {
      await Promise.all(this.running.map(async ({ id }) => this.accept(await this.backend.capture(id))));
    } catch (error) {
      // A restarted server has forgotten the capture; its list says so.
      await this.loadCaptures();
      throw error;
    }
  };

  /** Unlike an action, a load keeps its error up while it retries, and rethrows so that its poll backs off. */
  private async load(place: Place, action: () => Promise<void>): Promise<void> {
    try {
      await action();
      this.setError(place, undefined);
    } catch (error) {
      this.setError(place, messageOf(error));
      throw error;
    }
  }

  private accept(capture: Capture): void {
    const captures = this.state.captures ?? [];
    const known = captures.find(({ id }) => id === capture.id);
    const overtaken = known && known.status !== 'running' && capture.status === 'running';
    if (!overtaken) {
      this.newerThanList.set(capture.id, capture);
      this.setCaptures(replaced(captures, capture.id, capture));
    }
  }

  private setCaptures(captures: Capture[]): void {
    const wasRunning = new Set(this.running.map(({ id }) => id));
    this.update({ captures });
    captures
      .filter(({ id, status }) => wasRunning.has(id) && status !== 'running')
      .forEach(capture => this.finished.emit(capture));
  }

  private setError(place: Place, message: string | undefined): void {
    if (this.state.errors[place] !== message) {
      this.update({ errors: { ...this.state.errors, [place]: message } });
    }
  }

  private update(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    this.changed.emit();
  }
}

function replaced(captures: Capture[], id: string, capture: Capture | null): Capture[] {
  if (!capture) {
    return captures.filter(other => other.id !== id);
  }
  return captures.some(other => other.id === id)
    ? captures.map(other => (other.id === id ? capture : other))
    : [capture, ...captures];
}
