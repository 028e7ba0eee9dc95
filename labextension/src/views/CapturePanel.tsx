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
  const [, setState] = useState(workbench.state);
  useLayoutEffect(() => {
    const redraw = () => setState(workbench.state);
    workbench.changed.connect(redraw);
    return () => void workbench.changed.disconnect(redraw);
  }, [workbench]);

  return (
    <div class="jprof jprof-panel">
      {banner}
      <div class="jprof-sections">
        {notebooks && <NotebookList notebooks={notebooks} />}
        <Hosts workbench={workbench} />
        <CaptureForm workbench={workbench} />
        <History {...props} />
      </div>
    </div>
  );
}
