import type { ILayoutRestorer, JupyterFrontEnd } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { UUID } from '@lumino/coreutils';

import type { HttpBackend } from '../backends/http';
import type { RunName } from '../state/backend';
import { titleOf } from '../views/format';
import { addTab } from './placing';
import { RunComparison, RunReport, ViewTab } from './tabs';

const OPEN = 'jupyter-profiler:open-runs';

/** One id opens its report; two, their comparison. */
type Runs = { ids: string[]; titles: string[] };

/** Gives the function that opens captures in a tab, which comes back after a reload. */
export function addRunTabs(
  app: JupyterFrontEnd,
  backend: HttpBackend,
  restorer: ILayoutRestorer | null
): (...captures: RunName[]) => void {
  const tracker = new WidgetTracker<ViewTab>({ namespace: 'jupyter-profiler-runs' });
  const shown = new WeakMap<ViewTab, Runs>();
  // The saved layout knows a tab by this name, so a swap must not change it.
  const nameOf = (runs: Runs) => JSON.stringify([...runs.ids].sort());

  const assign = (tab: ViewTab, runs: Runs) => {
    tab.title.label = runs.titles.join(' vs ');
    tab.title.caption = `${runs.ids.length > 1 ? 'Comparison' : 'Profile'}: ${runs.ids.join(' and ')}`;
    shown.set(tab, runs);
  };
  const swap = (tab: ViewTab) => {
    const { ids, titles } = shown.get(tab)!;
    assign(tab, { ids: [...ids].reverse(), titles: [...titles].reverse() });
    void tracker.save(tab);
    tab.update();
  };
  const create = (runs: Runs) => {
    const tab: ViewTab = new ViewTab(() => {
      const [id, other] = shown.get(tab)!.ids;
      return other ? (
        <RunComparison backend={backend} ids={[id, other]} onSwap={() => swap(tab)} />
      ) : (
        <RunReport backend={backend} source={{ id }} />
      );
    });
    tab.id = `jupyter-profiler-${UUID.uuid4()}`;
    assign(tab, runs);
    void tracker.add(tab);
    addTab(app.shell, tab);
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
      titles: captures.map(titleOf)
    });
}
