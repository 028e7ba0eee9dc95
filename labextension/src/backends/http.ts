import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';
import { UUID } from '@lumino/coreutils';
import { Poll } from '@lumino/polling';

import type { Backend } from '../state/backend';
import type { NotebookBackend } from '../state/notebooks';
import type { Comparison, Report, Task } from '../state/results';
import type { WatchBackend } from '../state/watch';

const PROGRESS_EVERY_MS = 400;

/** A capture in the log dir, or a file below the server's root. */
export type Source = { id: string } | { path: string };

export interface HttpBackend extends Backend, NotebookBackend, WatchBackend {
  /** Starts TensorBoard if need be, and gives the address that shows this run. */
  tensorboardUrl(id: string): Promise<string>;
  view(source: Source, task: Task): Promise<Report>;
  page(source: Source): Promise<Blob>;
  timeline(source: Source, query: object, signal: AbortSignal): Promise<unknown>;
  compare(base: string, next: string, task: Task): Promise<Comparison>;
}

export function httpBackend(server: ServerConnection.ISettings): HttpBackend {
  const root = URLExt.join(server.baseUrl, 'jupyter-profiler/api');

  async function send(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Response> {
    const init = { method, body: body && JSON.stringify(body), signal };
    const response = await ServerConnection.makeRequest(`${root}/${path}`, init, server).catch(() => {
      signal?.throwIfAborted();
      throw new Error('The Jupyter server did not answer. Check that it is running.');
    });
    if (!response.ok) {
      throw new Error(await explain(response));
    }
    return response;
  }
  const json = async (method: string, path: string, body?: object) => (await send(method, path, body)).json();
  const capture = (id: string) => `captures/${encodeURIComponent(id)}`;
  const route = (source: Source) =>
    'id' in source ? capture(source.id) : `files/${encodeURIComponent(source.path)}`;
  const get = async (path: string, query: Record<string, string>, signal: AbortSignal) =>
    (await send('GET', `${path}?${new URLSearchParams(query)}`, undefined, signal)).json();

  async function followed<T>(
    path: string,
    query: Record<string, string>,
    { signal, onProgress }: Task
  ): Promise<T> {
    const task = UUID.uuid4();
    const progress = new Poll({
      auto: false,
      factory: async () => {
        const { done, total } = await get(`tasks/${task}`, {}, signal);
        onProgress(done, total);
      },
      frequency: { interval: PROGRESS_EVERY_MS }
    });
    // Most answers come sooner than this, and then no progress is asked for.
    const delay = setTimeout(() => progress.start(), PROGRESS_EVERY_MS);
    try {
      return await get(path, { ...query, task }, signal);
    } finally {
      clearTimeout(delay);
      progress.dispose();
    }
  }

  return {
    settings: () => json('GET', 'settings'),
    hosts: () => json('GET', 'hosts'),
    addHosts: async hosts => void (await send('POST', 'hosts', { hosts })),
    removeHost: async entry => void (await send('DELETE', `hosts/${encodeURIComponent(entry)}`)),
    notebooks: () => json('GET', 'notebooks'),
    lookIntoNotebooks: async () => void (await send('POST', 'notebooks/look')),
    captureNotebook: (id, options) => json('POST', `notebooks/${encodeURIComponent(id)}/capture`, options),
    watch: () => json('GET', 'watch'),
    startWatch: request => json('POST', 'watch', request),
    stopWatch: () => json('DELETE', 'watch'),
    captures: () => json('GET', 'captures'),
    start: request => json('POST', 'captures', request),
    capture: id => json('GET', capture(id)),
    stop: id => json('POST', `${capture(id)}/stop`),
    cancel: id => json('POST', `${capture(id)}/cancel`),
    delete: async id => void (await send('DELETE', capture(id))),
    archive: async id => (await send('GET', `${capture(id)}/download`)).blob(),
    verdict: id => json('GET', `${capture(id)}/report`),
    view: (source, task) => followed(`${route(source)}/view`, {}, task),
    page: async source => (await send('GET', `${route(source)}/report.html`)).blob(),
    timeline: (source, query, signal) =>
      get(`${route(source)}/timeline`, { query: JSON.stringify(query) }, signal),
    compare: (base, next, task) => followed('compare', { base, new: next }, task),
    async tensorboardUrl(run) {
      const url = new URL((await json('POST', 'tensorboard', { run })).url, server.baseUrl);
      if (url.origin !== new URL(server.baseUrl).origin) {
        throw new Error(`TensorBoard's address is not on this Jupyter server: ${url}`);
      }
      return url.href;
    }
  };
}

/** Our routes explain themselves; anything else came from Jupyter or from a proxy in front of it. */
async function explain(response: Response): Promise<string> {
  const body = await response.json().catch(() => null);
  if (typeof body?.error === 'string') {
    return body.error;
  }
  if (response.status === 404) {
    return 'The jupyter_profiler server extension is not running. Restart Jupyter after installing it.';
  }
  return `The Jupyter server answered ${response.status} ${response.statusText}. Reload the page, or see its log.`;
}
