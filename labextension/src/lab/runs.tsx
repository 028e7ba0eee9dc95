import type { ILayoutRestorer, JupyterFrontEnd } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { UUID } from '@lumino/coreutils';

import type { HttpBackend } from '../backends/http';
import type { Capture } from '../state/backend';
import { titleOf } from '../views/format';
import { RunComparison, RunReport, ViewTab } from './tabs';

const OPEN = 'jupyter-profiler:open-runs';

/** One id opens its report; two, their comparison. */
type Runs = { ids: string[]; title: string };

/** Gives the function that opens captures in a tab, which comes back after a reload. */
export function addRunTabs(
  app: JupyterFrontEnd,
  backend: HttpBackend,
  restorer: ILayoutRestorer | null
): (...captures: Capture[]) => void {
  const tracker = new WidgetTracker<ViewTab>({ namespace: 'jupyter-profiler-runs' });
  const shown = new WeakMap<ViewTab, Runs>();
  const nameOf = (runs: Runs) => JSON.stringify(runs.ids);

  const create = (runs: Runs) => {
    const [id, other] = runs.ids;
    const tab = new ViewTab(() =>
      other ? (
        <RunComparison backend={backend} ids={[id, other]} />
      ) : (
        <RunReport backend={backend} source={{ id }} />
      )
    );
    tab.id = `jupyter-profiler-${UUID.uuid4()}`;
    tab.title.label = runs.title;
    tab.title.caption = `${other ? 'Comparison' : 'Profile'}: ${runs.ids.join(' and ')}`;
    shown.set(tab, runs);
    void tracker.add(tab);
    app.shell.add(tab, 'main');
    return tab;
  };
  app.commands.addCommand(OPEN, {
    label: 'Open Profiles',
    execute: args => {
      const runs = args as Runs;
      app.shell.activateById(
        (tracker.find(tab => nameOf(shown.get(tab)!) === nameOf(runs)) ?? create(runs)).id
      );
    }
  });
  void restorer?.restore(tracker, {
    command: OPEN,
    args: tab => shown.get(tab)!,
    name: tab => nameOf(shown.get(tab)!)
  });

  return (...captures) =>
    void app.commands.execute(OPEN, {
      ids: captures.map(capture => capture.id),
      title: captures.map(titleOf).join(' vs ')
    });
}
