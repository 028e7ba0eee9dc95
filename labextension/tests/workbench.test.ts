import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import type { Backend, Capture, Host } from '../src/state/backend';
import { Workbench } from '../src/state/workbench';

const host = (name: string, address = `${name}:6009`) => ({ name, address, status: 'ok' }) as Host;
const capture = (status: Capture['status']) => ({ id: 'run', status, hosts: [] }) as unknown as Capture;

let workbench: Workbench;

function open(overrides: Partial<Backend> = {}) {
  const backend = {
    settings: vi.fn(async () => ({ logdir: 'logs', max_duration_s: 60 })),
    hosts: vi.fn(async () => [host('a'), host('b'), host('TF_CONFIG', '')]),
    captures: vi.fn(async () => []),
    start: vi.fn(async () => capture('running')),
    capture: vi.fn(async () => capture('running')),
    addHosts: vi.fn(),
    delete: vi.fn(),
    ...overrides
  };
  workbench = new Workbench(backend as Backend);
  return backend;
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  workbench.dispose();
  vi.useRealTimers();
});

test('hosts are probed only while the view is visible', async () => {
  const backend = open();
  await vi.advanceTimersByTimeAsync(30_000);
  expect(backend.hosts).not.toHaveBeenCalled();

  workbench.setVisible(true);
  await vi.advanceTimersByTimeAsync(30_000);
  const probes = vi.mocked(backend.hosts).mock.calls.length;
  expect(probes).toBeGreaterThan(5);

  workbench.setVisible(false);
  await vi.advanceTimersByTimeAsync(30_000);
  expect(backend.hosts).toHaveBeenCalledTimes(probes);
});

test('a failing server is asked less often, and its error clears when it is back', async () => {
  const random = vi.spyOn(Math, 'random').mockReturnValue(0.99);
  const hosts = vi.fn().mockRejectedValue(new Error('down'));
  open({ hosts });
  workbench.setVisible(true);
  await vi.advanceTimersByTimeAsync(300_000);
  expect(hosts.mock.calls.length).toBeLessThan(20);
  expect(workbench.state.errors.hostList).toBe('down');

  hosts.mockResolvedValue([]);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(workbench.state.errors.hostList).toBeUndefined();
  random.mockRestore();
});

test('a capture takes every host but not an unreadable source', async () => {
  const backend = open();
  await workbench.start();
  expect(backend.start).toHaveBeenCalledWith(expect.objectContaining({ hosts: ['a', 'b'], duration: '2s' }));
});

test('a capture of no host is refused', async () => {
  const backend = open();
  workbench.select([]);
  expect(await workbench.start()).toBe(false);
  expect(workbench.state.errors.capture).toMatch('No host is checked');
  expect(backend.start).not.toHaveBeenCalled();
});

test('an added host joins a narrowed selection', async () => {
  const backend = open();
  await workbench.refresh();
  workbench.select(['b']);
  vi.mocked(backend.hosts).mockResolvedValue([host('a'), host('b'), host('c')]);
  await workbench.addHosts('c');
  expect(workbench.chosen).toEqual(['b', 'c']);
});

test('a capture found running is followed while hidden, and announced once', async () => {
  open({ captures: async () => [capture('running')], capture: async () => capture('complete') });
  const finished = vi.fn();
  workbench.finished.connect(finished);
  await workbench.resume();
  await vi.advanceTimersByTimeAsync(2_000);
  expect(finished).toHaveBeenCalledExactlyOnceWith(workbench, capture('complete'));
});

test('a capture that a restarted server has forgotten stops running', async () => {
  open({ capture: () => Promise.reject(new Error('no such capture')) });
  await workbench.start();
  await vi.advanceTimersByTimeAsync(2_000);
  expect(workbench.busy).toBe(false);
});

test.each([
  ['start', () => workbench.start(), [], [capture('running')]],
  ['delete', () => workbench.delete('run'), [capture('complete')], []]
])('a slow list does not undo a later %s', async (_, act, stale, expected) => {
  let answer!: (captures: Capture[]) => void;
  open({ captures: () => new Promise(resolve => (answer = resolve)) });
  const listing = workbench.resume();
  await act();
  answer(stale);
  await listing;
  expect(workbench.state.captures).toEqual(expected);
});

test('a thousand hosts are probed less often', async () => {
  const hosts = vi.fn(async () => Array.from({ length: 1000 }, (_, index) => host(`h${index}`)));
  open({ hosts });
  workbench.setVisible(true);
  await vi.advanceTimersByTimeAsync(120_000);
  expect(hosts.mock.calls.length).toBeLessThanOrEqual(4);
});

test("a watch's capture is neither followed nor announced", async () => {
  const statuses: Capture['status'][] = ['running', 'complete'];
  open({ captures: async () => [{ ...capture(statuses.shift()!), metadata: { watch: 'w' } }] });
  const finished = vi.fn();
  workbench.finished.connect(finished);
  await workbench.resume();
  expect(workbench.busy).toBe(false);
  await workbench.resume();
  expect(finished).not.toHaveBeenCalled();
});
