import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IRenderMimeRegistry, type IRenderMime } from '@jupyterlab/rendermime';
import { Widget } from '@lumino/widgets';
import { render } from 'preact';

import { SavedView, unpack } from '../views/report/SavedView';

const MIME_TYPE = 'application/vnd.jupyter-profiler+json';
const FORMAT = 1;
/** Ahead of text/html, which has 50. */
const RANK = 40;

class Output extends Widget implements IRenderMime.IRenderer {
  constructor() {
    super();
    this.addClass('jprof-output');
    // Otherwise Lab takes the timeline's keys as notebook shortcuts.
    this.node.dataset.lmSuppressShortcuts = 'true';
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const output = model.data[MIME_TYPE] as { format?: number; data: string } | null;
    const saved = output?.format === FORMAT ? await unpack(output.data) : null;
    if (!this.isDisposed) {
      render(<SavedView key={output?.data} saved={saved} />, this.node);
    }
  }

  dispose(): void {
    render(null, this.node);
    super.dispose();
  }
}

export const outputsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-profiler:outputs',
  description: 'Shows profiles, reports and comparisons in notebook outputs.',
  autoStart: true,
  requires: [IRenderMimeRegistry],
  activate(_, registry: IRenderMimeRegistry) {
    // Safe in an untrusted notebook: the views write every string as text.
    registry.addFactory({ safe: true, mimeTypes: [MIME_TYPE], createRenderer: () => new Output() }, RANK);
  }
};
