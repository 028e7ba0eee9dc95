import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, Notification } from '@jupyterlab/apputils';

import { httpBackend } from '../backends/http';
import type { CaptureOptions } from '../state/backend';
import { browserMemory, type Memory } from '../state/memory';
import { Notebooks } from '../state/notebooks';
import { Watch } from '../state/watch';
import { Workbench } from '../state/workbench';
import { comparedRuns } from '../views/beats';
import { countTraced } from '../views/format';
import { formatShare } from '../views/report/units';
import { filesPlugin } from './files';
import { addNotebookButton } from './notebookButton';
import { outputsPlugin } from './outputs';
import { addRunTabs } from './runs';
import { Sidebar } from './sidebar';
import { addTensorBoardTab } from './tensorboard';
import './lab.css';

const TOAST_MS = 8_000;

/** All but the label, which belongs to one capture. */
function rememberOptions(workbench: Workbench, memory: Memory): void {
  workbench.setOptions({ ...memory.recall<CaptureOptions>('options') });
  let { options } = workbench.state;
  workbench.changed.connect(() => {
    if (options !== workbench.state.options) {
      options = workbench.state.options;
      memory.remember('options', { ...options, label: '' });
    }
  });
}

function activate(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null
): void {
  const backend = httpBackend(app.serviceManager.serverSettings);
  const workbench = new Workbench(backend);
  const openTensorBoard = addTensorBoardTab(app, backend, restorer);
  const openRuns = addRunTabs(app, backend, restorer);
  const notebooks = new Notebooks(backend, workbench);
  const memory = browserMemory(app.serviceManager.serverSettings.baseUrl);
  const watch = new Watch(backend, workbench, memory);
  rememberOptions(workbench, memory);
  const sidebar = new Sidebar({ workbench, notebooks, watch, tabs: { openRuns, openTensorBoard } });
  const show = () => app.shell.activateById(sidebar.id);
  const newest = () =>
    workbench.state.captures?.find(capture => capture.path && capture.status !== 'running');

  app.shell.add(sidebar, 'left', { rank: 450 });
  restorer?.add(sidebar, sidebar.id);
  addNotebookButton(app, kernelId => {
    show();
    return notebooks.capture(kernelId);
  });

  const addCommand = (name: string, label: string, execute: () => unknown, isEnabled = () => true) => {
    const command = `jupyter-profiler:${name}`;
    app.commands.addCommand(command, { label, execute, isEnabled });
    palette?.addItem({ command, category: 'Profiler' });
  };
  addCommand('show', 'Show Profiler', show);
  addCommand(
    'capture',
    'Capture a Profile',
    () => {
      show();
      return workbench.start();
    },
    () => !workbench.busy
  );
  addCommand(
    'stop',
    'Stop the Capture',
    () => Promise.all(workbench.running.map(({ id }) => workbench.stop(id))),
    () => workbench.running.length > 0
  );
  addCommand(
    'open-report',
    'Open the Newest Profile Report',
    () => openRuns(newest()!),
    () => !!newest()
  );
  addCommand(
    'open-tensorboard',
    'Open the Newest Profile in TensorBoard',
    () => openTensorBoard(newest()!),
    () => !!newest()
  );

  // A toast holds none of the server's text: Lab may render its message as Markdown.
  workbench.finished.connect((_, capture) => {
    const open = { label: 'Open report', callback: () => openRuns(capture) };
    const details = { label: 'Show details', callback: show };
    if (capture.status === 'complete') {
      Notification.success(`Captured ${countTraced(capture)}.`, { autoClose: TOAST_MS, actions: [open] });
    } else if (capture.status === 'partial') {
      Notification.warning(`Captured ${countTraced(capture)}.`, {
        autoClose: TOAST_MS,
        actions: [details, open]
      });
    } else if (capture.status === 'failed') {
      Notification.error('The capture failed.', { autoClose: TOAST_MS, actions: [details] });
    }
  });
  watch.slowed.connect((_, beat) => {
    const runs = comparedRuns(beat);
    const by = beat.step_change === null ? 'far' : formatShare(beat.step_change);
    Notification.warning(`The watch caught steps ${by} slower than its baseline.`, {
      autoClose: false,
      actions: [
        runs ? { label: 'Compare', callback: () => openRuns(...runs) } : { label: 'Show', callback: show }
      ]
    });
  });
  void app.restored.then(async () => {
    await workbench.resume();
    // Without the server extension, one refusal is enough.
    if (workbench.state.captures) {
      await watch.resume();
    }
  });
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-profiler:capture',
  description: 'Traces the hosts of a running ML job from a sidebar.',
  autoStart: true,
  optional: [ICommandPalette, ILayoutRestorer],
  activate
};

export default [plugin, filesPlugin, outputsPlugin];
