import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { IDocumentWidget } from '@jupyterlab/docregistry';
import { ToolbarButton } from '@jupyterlab/ui-components';

import { profilerIcon } from './icon';

const NAME = 'jupyter-profiler';

/** Puts a button in each notebook's toolbar, which passes on the id of that notebook's kernel. */
export function addNotebookButton(app: JupyterFrontEnd, profile: (kernelId: string) => unknown): void {
  app.docRegistry.addWidgetExtension('Notebook', {
    createNew({ toolbar, context: { sessionContext } }: IDocumentWidget) {
      const kernel = () => sessionContext.session?.kernel;
      const button = new ToolbarButton({
        icon: profilerIcon,
        tooltip: 'Profile the running cell',
        enabled: !!kernel(),
        onClick: () => void (kernel() && profile(kernel()!.id))
      });
      sessionContext.kernelChanged.connect(() => (button.enabled = !!kernel()), button);
      if (!toolbar.insertAfter('restart-and-run', NAME, button)) {
        toolbar.addItem(NAME, button);
      }
      return button;
    }
  });
}
