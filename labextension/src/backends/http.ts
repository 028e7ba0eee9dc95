import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import type { Backend } from '../state/backend';

export interface HttpBackend extends Backend {
  /** Starts TensorBoard if need be, and gives the address that shows this run. */
  tensorboardUrl(id: string): Promise<string>;
}

export function httpBackend(server: ServerConnection.ISettings): HttpBackend {
  const root = URLExt.join(server.baseUrl, 'jupyter-profiler/api');

  async function send(method: string, path: string, body?: object): Promise<Response> {
    const init = { method, body: body && JSON.stringify(body) };
    const response = await ServerConnection.makeRequest(`${root}/${path}`, init, server).catch(() => {
      throw new Error('The Jupyter server did not answer. Check that it is running.');
    });
    if (!response.ok) {
      throw new Error(await explain(response));
    }
    return response;
  }
  const json = async (method: string, path: string, body?: object) => (await send(method, path, body)).json();
  const capture = (id: string) => `captures/${encodeURIComponent(id)}`;

  return {
    settings: () => json('GET', 'settings'),
    hosts: () => json('GET', 'hosts'),
    addHosts: async hosts => void (await send('POST', 'hosts', { hosts })),
    removeHost: async entry => void (await send('DELETE', `hosts/${encodeURIComponent(entry)}`)),
    captures: () => json('GET', 'captures'),
    start: request => json('POST', 'captures', request),
    capture: id => json('GET', capture(id)),
    stop: id => json('POST', `${capture(id)}/stop`),
    cancel: id => json('POST', `${capture(id)}/cancel`),
    delete: async id => void (await send('DELETE', capture(id))),
    archive: async id => (await send('GET', `${capture(id)}/download`)).blob(),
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
