import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { messageOf, type Capture, type CaptureOptions } from './backend';
import type { Workbench } from './workbench';

const EVERY_MS = 3_000;

export interface Notebook {
  /** Its kernel's. */
  id: string;
  name: string;
  path: string;
  state: string;
  message: string;
  /** Its kernel has been active since its cluster spec was read, and this user may read it. */
  wants_look: boolean;
}

export interface NotebookBackend {
  notebooks(): Promise<Notebook[]>;
  lookIntoNotebooks(): Promise<void>;
  captureNotebook(id: string, options: CaptureOptions): Promise<Capture>;
}

/** The server's running notebooks, kept fresh while the sidebar shows. */
export class Notebooks {
  list: Notebook[] | null = null;
  error = '';
  /** The kernel whose agent is being started. */
  reaching: string | null = null;
  readonly changed = new Signal<this, void>(this);

  private poll: Poll;
  private looking = false;

  constructor(
    private backend: NotebookBackend,
    readonly workbench: Workbench
  ) {
    this.poll = new Poll({
      factory: () => this.load(),
      frequency: { interval: EVERY_MS, backoff: true, max: EVERY_MS * 20 },
      standby: () => !workbench.state.visible || 'when-hidden'
    });
    let visible = false;
    workbench.changed.connect(() => {
      if (workbench.state.visible && !visible) {
        void this.poll.refresh();
      }
      visible = workbench.state.visible;
    });
  }

  async capture(id: string): Promise<void> {
    if (!this.workbench.busy) {
      this.reaching = id;
      await this.workbench.launch('notebooks', options => this.backend.captureNotebook(id, options));
      this.reaching = null;
      this.changed.emit();
    }
  }

  private async load(): Promise<void> {
    try {
      this.list = await this.backend.notebooks();
      this.error = '';
    } catch (error) {
      this.error = messageOf(error);
      throw error;
    } finally {
      this.changed.emit();
    }
    if (!this.looking && this.list.some(notebook => notebook.wants_look)) {
      void this.look();
    }
  }

  /** Apart from the poll, which a slow kernel must not hold up. */
  private async look(): Promise<void> {
    this.looking = true;
    try {
      await this.backend.lookIntoNotebooks();
      await Promise.all([this.load(), this.workbench.refresh()]);
    } catch (error) {
      this.error = messageOf(error);
      this.changed.emit();
    } finally {
      this.looking = false;
    }
  }
}
