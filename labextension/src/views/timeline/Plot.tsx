import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';

import { Icon } from '../controls';
import { Gestures, type Point } from './gestures';
import type { TimelineModel } from './model';
import { counterText, paint } from './paint';
import { Palette } from './palette';
import { pointAt } from './pointing';
import { type Row, RULER_HEIGHT } from './rows';

/** The labels and the canvas. They stay put while an empty box as tall as all rows scrolls behind them. */
export function Plot({ model, onSearch }: { model: TimelineModel; onSearch: () => void }) {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const palette = useRef<Palette | null>(null);
  const gestures = useMemo(() => new Gestures(model), [model]);
  const scrolled = useRef(0);

  const restyle = () => {
    palette.current = null;
    model.changed();
  };
  useEffect(() => {
    const observer = new ResizeObserver(() => {
      palette.current = null;
      scrolled.current = NaN;
      if (canvas.current!.clientWidth) {
        model.resize(canvas.current!.clientWidth, scroller.current!.clientHeight - RULER_HEIGHT);
        model.keepSelectionInSight();
      }
    });
    observer.observe(scroller.current!);
    return () => observer.disconnect();
  }, [model]);
  useEffect(() => {
    const density = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    density.addEventListener('change', restyle);
    return () => density.removeEventListener('change', restyle);
  }, [model, devicePixelRatio]);
  useLayoutEffect(() => {
    if (scrolled.current !== model.top) {
      scroller.current!.scrollTop = scrolled.current = model.top;
    }
    if (model.width > 0) {
      paint(canvas.current!, model, (palette.current ??= new Palette(canvas.current!)));
    }
  });

  const scroll = () => {
    model.scrollTo(scroller.current!.scrollTop);
    scrolled.current = model.top;
  };
  const key = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    }
    if (event.key === '/') {
      onSearch();
    } else if (!gestures.key(event)) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  };
  const rows = model.visibleRows;
  const { hover } = gestures;
  return (
    <div
      ref={scroller}
      class="jprof-timeline-plot"
      role="group"
      aria-label="Events. W and S zoom, A and D pan, slash searches."
      aria-busy={!model.width || rows.some(row => row.data && !model.loader.blocks(row.data))}
      tabIndex={0}
      onScroll={scroll}
      onKeyDown={key}
    >
      <div style={{ height: model.contentHeight + RULER_HEIGHT, minHeight: '100%' }}>
        <div class="jprof-timeline-frame" style={{ height: model.height + RULER_HEIGHT }}>
          <div class="jprof-timeline-labels">
            {rows.map(row => row.label !== undefined && <Label key={keyOf(row)} row={row} model={model} />)}
            <div class="jprof-timeline-corner jprof-line" style={{ height: RULER_HEIGHT }}>
              {rows[0] && rows[0].type !== 'host' && rows[0].host.name}
            </div>
          </div>
          <canvas
            ref={canvas}
            style={{ cursor: hover && hover.y < RULER_HEIGHT ? 'col-resize' : undefined }}
            onPointerDown={event => gestures.down(event)}
            onPointerMove={event => gestures.move(event)}
            onPointerUp={() => gestures.up()}
            onPointerLeave={() => gestures.leave()}
            onDblClick={event => gestures.doubleClick(event)}
            onWheel={event => gestures.wheel(event, scroller.current!.matches(':focus-within'))}
            onTransitionEnd={restyle}
          />
          {hover && <Tooltip model={model} at={hover} />}
        </div>
      </div>
    </div>
  );
}

const keyOf = (row: Row) => row.fold?.key ?? `${row.host.id} ${row.type} ${row.data}`;

function Label({ row, model }: { row: Row; model: TimelineModel }) {
  const { fold, counter } = row;
  const findings = row.type === 'host' ? row.host.findings.map(kind => kind.replace('_', ' ')) : [];
  const shared = {
    class: `jprof-timeline-label jprof-timeline-${row.type}`,
    style: { top: row.top - model.top + RULER_HEIGHT, height: row.height },
    title: [row.label, ...findings].join(' · ')
  };
  const content = (
    <>
      <span class="jprof-line">
        {row.label}
        {counter && <small class="jprof-line">peak {counterText(counter, counter.high)}</small>}
      </span>
      {row.detail && <small>{row.detail}</small>}
      {findings.length > 0 && (
        <span class="jprof-timeline-finding jprof-line">
          {findings[0]}
          {findings.length > 1 && ` +${findings.length - 1}`}
        </span>
      )}
    </>
  );
  return fold ? (
    <button
      type="button"
      {...shared}
      aria-expanded={fold.open}
      onClick={() => model.setFold(fold.key, !fold.open)}
    >
      <Icon name="chevron" />
      {content}
    </button>
  ) : (
    <div {...shared}>{content}</div>
  );
}

/** It opens towards the middle, so that it stays inside the plot. */
function Tooltip({ model, at }: { model: TimelineModel; at: Point }) {
  const pointed = pointAt(model, at.x, at.y);
  const [left, below] = [at.x > model.width / 3, at.y < model.height / 2];
  const style = {
    right: model.width - at.x,
    top: at.y,
    translate: `${left ? '-8px' : 'calc(100% + 12px)'} ${below ? '14px' : 'calc(-100% - 8px)'}`,
    maxWidth: Math.min(420, model.width * 0.6)
  };
  return (
    pointed && (
      <div class="jprof-timeline-tooltip" role="tooltip" style={style}>
        <strong>{pointed.title}</strong>
        <div class="jprof-hint">{pointed.detail}</div>
      </div>
    )
  );
}
