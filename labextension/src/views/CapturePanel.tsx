import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

import type { Notebooks } from '../state/notebooks';
import type { Watch } from '../state/watch';
import { CaptureForm } from './CaptureForm';
import { History, type HistoryProps } from './History';
import { Hosts } from './Hosts';
import { NotebookList } from './Notebooks';
import './styles';
import { WatchSection } from './WatchSection';
import './capture.css';

export interface PanelProps extends HistoryProps {
  banner?: ComponentChildren;
  notebooks?: Notebooks;
  watch?: Watch;
}

/** The one view behind both the sidebar and the ipywidget. */
export function CapturePanel({ banner, notebooks, watch, ...props }: PanelProps) {
  const { workbench } = props;
  const [, setVersion] = useState(0);
  useLayoutEffect(() => {
    const redraw = () => setVersion(version => version + 1);
    workbench.changed.connect(redraw);
    notebooks?.changed.connect(redraw);
    watch?.changed.connect(redraw);
    return () => {
      workbench.changed.disconnect(redraw);
      notebooks?.changed.disconnect(redraw);
      watch?.changed.disconnect(redraw);
    };
  }, [workbench, notebooks, watch]);

  return (
    <div class="jprof jprof-panel">
      {banner}
      <div class="jprof-sections">
        {notebooks && <NotebookList notebooks={notebooks} />}
        <Hosts workbench={workbench} brief={!!notebooks?.list?.length} />
        <CaptureForm workbench={workbench} />
        {watch && props.tabs && <WatchSection watch={watch} openRuns={props.tabs.openRuns} />}
        <History {...props} />
      </div>
    </div>
  );
}
