import type { ILayoutRestorer, JupyterFrontEnd } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';
import { render, type ComponentChildren } from 'preact';

import type { HttpBackend } from '../backends/http';
import { messageOf, type Capture } from '../state/backend';
import { Notice, Status } from '../views/controls';
import { profilerIcon } from './icon';
import { addTab } from './placing';

const OPEN = 'jupyter-profiler:open-run-in-tensorboard';

/** Gives the function that shows a capture in TensorBoard's tab, which comes back after a reload. */
export function addTensorBoardTab(
  app: JupyterFrontEnd,
  backend: HttpBackend,
  restorer: ILayoutRestorer | null
): (capture: Capture) => void {
  const tracker = new WidgetTracker<TensorBoardTab>({ namespace: 'jupyter-profiler-tensorboard' });
  app.commands.addCommand(OPEN, {
    label: 'Open a Profile in TensorBoard',
    execute: ({ id }) => {
      const tab = tracker.find(() => true) ?? new TensorBoardTab(app.shell, backend);
      void tab.open(id as string);
      return tracker.has(tab) ? tracker.save(tab) : tracker.add(tab);
    }
  });
  void restorer?.restore(tracker, { command: OPEN, args: tab => ({ id: tab.run }), name: tab => tab.id });
  return ({ id }) => void app.commands.execute(OPEN, { id });
}

/** The one tab that shows TensorBoard, on whichever run was asked for last. */
class TensorBoardTab extends Widget {
  run = '';
  private request = 0;

  constructor(
    private shell: JupyterFrontEnd.IShell,
    private backend: HttpBackend
  ) {
    super();
    this.id = 'jupyter-profiler-tensorboard';
    this.title.label = 'TensorBoard';
    this.title.icon = profilerIcon;
    this.title.closable = true;
    this.node.tabIndex = -1;
    this.addClass('jprof-tensorboard');
    // Lab shields elements of this class while a tab is dragged, or the frame would swallow the pointer.
    this.addClass('jp-IFrame');
  }

  async open(run: string): Promise<void> {
    const request = ++this.request;
    this.run = run;
    this.title.caption = `TensorBoard: ${run}`;
    this.showPlaceholder(<Status status="connecting" text="Starting TensorBoard…" />);
    addTab(this.shell, this);
    this.shell.activateById(this.id);
    try {
      const url = await this.backend.tensorboardUrl(run);
      if (request === this.request) {
        render(<iframe title="TensorBoard" src={url} />, this.node);
      }
    } catch (error) {
      if (request === this.request) {
        this.showPlaceholder(<Notice>{messageOf(error)}</Notice>);
      }
    }
  }

  protected onActivateRequest(): void {
    this.node.focus();
  }

  protected onCloseRequest(): void {
    this.dispose();
  }

  private showPlaceholder(content: ComponentChildren): void {
    render(<div class="jprof jprof-placeholder">{content}</div>, this.node);
  }
}
