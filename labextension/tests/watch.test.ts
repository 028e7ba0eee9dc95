import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import type { Backend } from '../src/state/backend';
import type { Memory } from '../src/state/memory';
import { Watch, type Beat, type WatchBackend } from '../src/state/watch';
import { Workbench } from '../src/state/workbench';
import { plotted } from '../src/views/beats';

const beatsOf = (statuses: string[]) =>
  statuses.map((status, at) => ({ status, started: new Date(at * 1000).toISOString(), step_ms: 20 }) as Beat);

let statuses: string[];
let remembered: Map<string, unknown>;

function openPage() {
  const state = async () => ({ running: true, every_s: 1, beats: beatsOf(statuses) });
  const backend = { watch: state, startWatch: vi.fn<WatchBackend['startWatch']>(state), stopWatch: state };
  const hosts = async () => ['a', 'b'].map(name => ({ name, address: name }));
  const workbench = new Workbench({ settings: vi.fn(), hosts } as unknown as Backend);
  const memory = {
    recall: key => remembered.get(key),
    remember: (key, value) => void remembered.set(key, value)
  } as Memory;
  const watch = new Watch(backend, workbench, memory);
  const slowed = vi.fn();
  watch.slowed.connect(slowed);
  return { backend, workbench, watch, slowed };
}

beforeEach(() => {
  vi.useFakeTimers();
  statuses = ['baseline'];
  remembered = new Map();
});
afterEach(() => void vi.clearAllTimers());

test.each([
  [null, undefined],
  [['b'], ['b']]
])('with %j checked, the watch is given %j', async (selected, hosts) => {
  const { backend, workbench, watch } = openPage();
  workbench.select(selected);
  await watch.toggle();
  expect(backend.startWatch.mock.calls[0][0]).toEqual({
    ...workbench.state.options,
    every: '5m',
    keep: '20',
    hosts
  });
});

test('consecutive slow windows are announced once, with the sidebar hidden, and not after a reload', async () => {
  const { watch, slowed } = openPage();
  await watch.resume();
  const counts = [];
  for (const status of ['slow', 'slow', 'skipped', 'slow', 'normal', 'slow']) {
    statuses.push(status);
    await vi.advanceTimersByTimeAsync(2_000);
    counts.push(slowed.mock.calls.length);
  }
  expect(counts).toEqual([1, 1, 1, 1, 1, 2]);

  watch.dispose();
  statuses.push('slow');
  const reloaded = openPage();
  await reloaded.watch.resume();
  expect(reloaded.slowed).not.toHaveBeenCalled();
});

test('a long watch is thinned, but keeps its rare windows', () => {
  const rare: Record<number, string> = { 0: 'baseline', 4321: 'slow', 4322: 'skipped' };
  const points = plotted(beatsOf(Array.from({ length: 10_000 }, (_, at) => rare[at] ?? 'normal')), 24);
  expect(points).toHaveLength(25 + 3);
  expect(points.map(({ beat }) => beat.status).filter(status => status !== 'normal')).toEqual(
    Object.values(rare)
  );
});
