import { useEffect, useMemo, useReducer, useRef } from 'preact/hooks';

import '../../../style/timeline.css';
import { Icon, Notice } from '../controls';
import { Details } from './Details';
import { type TimelineFocus, TimelineModel } from './model';
import { LEGEND } from './palette';
import { Plot } from './Plot';
import type { TimelineSource } from './source';
import { Toolbar } from './Toolbar';

/** All hosts on one axis. It fills its container; a new `focus` zooms to it and reveals its hosts. */
export function Timeline({ source, focus }: { source: TimelineSource; focus: TimelineFocus | null }) {
  const model = useModel(source);
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => model.focus(focus), [model, focus]);
  const { outline } = model;
  const { error } = model.loader;
  return (
    // In a notebook, Lab would take A and D for "add a cell" and "delete the cell".
    <div class="jprof jprof-timeline" data-lm-suppress-shortcuts="true">
      {outline && <Toolbar model={model} field={field} />}
      {error !== null && (
        <div class="jprof-timeline-error jprof-row">
          <Notice>The timeline could not be loaded. {error}</Notice>
          <button type="button" class="jprof-button" onClick={() => model.load()}>
            Try again
          </button>
        </div>
      )}
      {!outline && error === null && (
        <div class="jprof-placeholder">
          <span class="jprof-row jprof-hint" role="status">
            <Icon name="active" /> Reading the traces…
          </span>
        </div>
      )}
      {outline?.end === 1 && <div class="jprof-placeholder jprof-hint">The traces hold no timed events.</div>}
      {outline && outline.end > 1 && (
        <>
          <Plot model={model} onSearch={() => field.current?.select()} />
          <Details model={model} />
          <Footer thinned={source.thinned} />
        </>
      )}
    </div>
  );
}

/** However often the model changes, it is drawn once a frame. */
function useModel(source: TimelineSource): TimelineModel {
  const [, redraw] = useReducer<number, void>(count => count + 1, 0);
  const model = useMemo(() => {
    let frame = 0;
    return new TimelineModel(source, () => {
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        redraw();
      });
    });
  }, [source]);
  useEffect(() => {
    void model.load();
    return () => model.close();
  }, [model]);
  return model;
}

function Footer({ thinned }: { thinned?: string }) {
  return (
    <footer class="jprof-timeline-footer jprof-detail">
      <ul aria-label="Colours">
        {[...LEGEND].map(([part, name]) => (
          <li>
            <i style={{ background: `var(--jpp-part-${part})` }} />
            {name}
          </li>
        ))}
      </ul>
      <span class="jprof-timeline-help">
        <span>Click, then wheel or W/S to zoom · Drag to pan · Shift-drag for op totals</span>
        <span>Wheel or W/S to zoom · Drag or A/D to pan · Shift-drag for op totals</span>
      </span>
      {thinned && <p role="note">{thinned}</p>}
    </footer>
  );
}
