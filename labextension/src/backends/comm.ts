import type { AnyModel } from '@anywidget/types';

import type { Backend, Capture } from '../state/backend';

/** The kernel confirms each request at once, so silence means a busy kernel and not slow work. */
const SILENCE_MS = 2_000;

type Message =
  | { kind: 'received'; id: string }
  | { kind: 'result'; id: string; value: unknown }
  | { kind: 'error'; id: string; message: string }
  | { kind: 'capture'; capture: Capture };

interface Pending {
  resolve(reply: { value: unknown; buffers: DataView[] }): void;
  reject(error: Error): void;
  silence: ReturnType<typeof setTimeout>;
}

/** Calls the kernel's Workbench over the widget's comm. `onSilence` hears when it stops and resumes answering. */
export function commBackend(
  model: Pick<AnyModel, 'send' | 'on'>,
  onSilence: (silent: boolean) => void
): Backend {
  // Every view of a widget gets every reply.
  const view = Math.random().toString(36).slice(2);
  const pending = new Map<string, Pending>();
  let count = 0;
  let onCapture: ((capture: Capture) => void) | undefined;

  model.on('msg:custom', (message: Message, buffers: DataView[]) => {
    if (message.kind === 'capture') {
      onCapture?.(message.capture);
      return;
    }
    const request = pending.get(message.id);
    if (!request) {
      return;
    }
    if (message.kind === 'received') {
      clearTimeout(request.silence);
      onSilence(false);
      return;
    }
    pending.delete(message.id);
    if (message.kind === 'result') {
      request.resolve({ value: message.value, buffers });
    } else {
      request.reject(new Error(message.message));
    }
  });

  const send = (method: string, ...args: unknown[]) =>
    new Promise<{ value: unknown; buffers: DataView[] }>((resolve, reject) => {
      const id = `${view}-${count++}`;
      pending.set(id, { resolve, reject, silence: setTimeout(() => onSilence(true), SILENCE_MS) });
      model.send({ id, method, args });
    });
  const call = async <T>(method: string, ...args: unknown[]) => (await send(method, ...args)).value as T;

  return {
    settings: () => call('settings'),
    hosts: () => call('hosts'),
    addHosts: text => call('add_hosts', text),
    removeHost: entry => call('remove_host', entry),
    captures: () => call('captures'),
    start: request => call('start', request),
    capture: id => call('capture', id),
    stop: id => call('stop', id),
    cancel: id => call('cancel', id),
    delete: id => call('delete', id),
    archive: async id =>
      new Blob((await send('archive', id)).buffers as BlobPart[], { type: 'application/zip' }),
    verdict: id => call('verdict', id),
    subscribe: listener => void (onCapture = listener)
  };
}
