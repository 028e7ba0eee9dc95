import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

import type { Notebooks } from '../state/notebooks';
import { CaptureForm } from './CaptureForm';
import { History, type HistoryProps } from './History';
import { Hosts } from './Hosts';
import { NotebookList } from './Notebooks';
import './styles';
import './capture.css';

export interface PanelProps extends HistoryProps {
  banner?: ComponentChildren;
  notebooks?: Notebooks;
}

/** The one view behind both the sidebar and the ipywidget. */
export function CapturePanel({ banner, notebooks, ...props }: PanelProps) {
  const { workbench } = props;
  const [, setVersion] = useState(0);
  useLayoutEffect(() => {
    const redraw = () => setVersion(version => version + 1);
    workbench.changed.connect(redraw);
    notebooks?.changed.connect(redraw);
    return () => {
      workbench.changed.disconnect(redraw);
      notebooks?.changed.disconnect(redraw);
    };
  }, [workbench, notebooks]);

  return (
    <div class="jprof jprof-panel">
      {banner}
      <div class="jprof-sections">
        {notebooks && <NotebookList notebooks={notebooks} />}
        <Hosts workbench={workbench} brief={!!notebooks?.list?.length} />
        <CaptureForm workbench={workbench} />
        <History {...props} />
      </div>
    </div>
  );
}
