import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { Widget } from '@lumino/widgets';

/** Notebook 7 silently refuses a second widget in its main area, and its early releases have no area below. */
export function addTab(shell: JupyterFrontEnd.IShell, tab: Widget): void {
  for (const area of ['main', 'down', 'right']) {
    if (!tab.parent) {
      tab.toggleClass('jprof-beside-notebook', area !== 'main');
      shell.add(tab, area);
    }
  }
}
