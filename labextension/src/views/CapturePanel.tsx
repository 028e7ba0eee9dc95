import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

import { CaptureForm } from './CaptureForm';
import { History, type HistoryProps } from './History';
import { Hosts } from './Hosts';
import './styles';
import './capture.css';

/** The one view behind both the sidebar and the ipywidget. */
export function CapturePanel({ banner, ...props }: HistoryProps & { banner?: ComponentChildren }) {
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
        <Hosts workbench={workbench} />
        <CaptureForm workbench={workbench} />
        <History {...props} />
      </div>
    </div>
  );
}
