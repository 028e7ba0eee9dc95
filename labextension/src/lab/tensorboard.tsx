import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Widget } from '@lumino/widgets';
import { render, type ComponentChildren } from 'preact';

import type { HttpBackend } from '../backends/http';
import { messageOf } from '../state/backend';
import { Notice, Status } from '../views/controls';
import { profilerIcon } from './icon';

/** The one tab that shows TensorBoard, on whichever run was asked for last. */
export class TensorBoardTab extends Widget {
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
    this.title.caption = `TensorBoard: ${run}`;
    this.showPlaceholder(<Status status="connecting" text="Starting TensorBoard…" />);
    if (!this.isAttached) {
      this.shell.add(this, 'main');
    }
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

  private showPlaceholder(content: ComponentChildren): void {
    render(<div class="jprof jprof-placeholder">{content}</div>, this.node);
  }
}
