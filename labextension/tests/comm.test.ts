import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { commBackend } from '../src/backends/comm';

function connect() {
  const model = { send: vi.fn(), on: vi.fn() };
  const onSilence = vi.fn();
  const backend = commBackend(model, onSilence);
  const reply = (message: object) =>
    model.on.mock.calls[0][1]({ id: model.send.mock.lastCall![0].id, ...message }, []);
  return { backend, onSilence, reply };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('an unconfirmed request reports silence, and is still answered later', async () => {
  const { backend, onSilence, reply } = connect();
  const hosts = backend.hosts();
  vi.advanceTimersByTime(5_000);
  expect(onSilence).toHaveBeenLastCalledWith(true);
  reply({ kind: 'received' });
  reply({ kind: 'result', value: [] });
  expect(onSilence).toHaveBeenLastCalledWith(false);
  expect(await hosts).toEqual([]);
});

test('slow work is not silence', () => {
  const { backend, onSilence, reply } = connect();
  void backend.hosts();
  reply({ kind: 'received' });
  vi.advanceTimersByTime(60_000);
  expect(onSilence).not.toHaveBeenCalledWith(true);
});

test("an error rejects its own request, and another view's reply does not", async () => {
  const { backend, reply } = connect();
  const stopping = backend.stop('run');
  reply({ kind: 'error', id: 'other-0', message: 'theirs' });
  reply({ kind: 'error', message: 'ours' });
  await expect(stopping).rejects.toThrow('ours');
});
