import { Widget } from '@lumino/widgets';
import { render } from 'preact';

import { CapturePanel, type PanelProps } from '../views/CapturePanel';
import { profilerIcon } from './icon';

export class Sidebar extends Widget {
  constructor(private props: PanelProps) {
    super();
    this.id = 'jupyter-profiler-sidebar';
    this.title.icon = profilerIcon;
    this.title.caption = 'Profiler';
    this.node.tabIndex = -1;
    this.addClass('jprof-sidebar');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', 'Profiler');
    render(<CapturePanel {...props} />, this.node);
  }

  protected onAfterShow(): void {
    this.props.workbench.setVisible(true);
  }

  protected onAfterHide(): void {
    this.props.workbench.setVisible(false);
  }

  protected onActivateRequest(): void {
    // The request is delivered a frame late, when the user may already be in a field.
    if (!this.node.contains(document.activeElement)) {
      this.node.focus();
    }
  }
}
