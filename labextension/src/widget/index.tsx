import type { RenderProps } from '@anywidget/types';
import { render } from 'preact';

import { commBackend } from '../backends/comm';
import { Workbench } from '../state/workbench';
import { CapturePanel } from '../views/CapturePanel';
import { Notice } from '../views/controls';
import './widget.css';

type Traits = { selected: string[] | null; duration: string };

const SILENT_KERNEL =
  'The kernel is not answering: it is busy or has stopped. Clicks here wait until it is free. ' +
  'The Profiler sidebar in JupyterLab works while a cell runs.';

/** Keeps the traits that Python can set and the form in step. */
function linkTraits(model: RenderProps<Traits>['model'], workbench: Workbench): void {
  let fromPython = false;
  const show = () => {
    fromPython = true;
    workbench.select(model.get('selected'));
    workbench.setOptions({ duration: model.get('duration') });
    fromPython = false;
  };
  show();
  model.on('change:selected', show);
  model.on('change:duration', show);
  workbench.changed.connect(() => {
    const { selected, options } = workbench.state;
    if (!fromPython && (selected !== model.get('selected') || options.duration !== model.get('duration'))) {
      model.set('selected', selected);
      model.set('duration', options.duration);
      model.save_changes();
    }
  });
}

export default {
  render({ model, el }: RenderProps<Traits>) {
    const draw = (silent: boolean) =>
      render(
        <CapturePanel
          workbench={workbench}
          banner={silent && <Notice tone="warning">{SILENT_KERNEL}</Notice>}
        />,
        el
      );
    const workbench = new Workbench(commBackend(model, draw));
    linkTraits(model, workbench);

    el.classList.add('jprof-widget');
    // Otherwise Lab takes Enter, and letters typed on a button or a menu, as notebook shortcuts.
    el.dataset.lmSuppressShortcuts = 'true';
    draw(false);

    const visibility = new IntersectionObserver(entries =>
      workbench.setVisible(entries.at(-1)!.isIntersecting)
    );
    visibility.observe(el);
    return () => {
      visibility.disconnect();
      workbench.dispose();
      render(null, el);
    };
  }
};
