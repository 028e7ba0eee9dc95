import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';

import type { Report } from '../../state/results';
import '../styles';
import { Timeline, type TimelineSource } from '../timeline';
import { Details } from './Details';
import { Empty } from './layout';
import { Memory } from './Memory';
import { Ops } from './Ops';
import { Overview } from './Overview';
import './report.css';
import './charts.css';

export type ShowInTimeline = (rangeMs: [number, number], hosts: string[]) => void;

const PANES = ['Overview', 'Timeline', 'Ops', 'Memory', 'Details'] as const;
type Pane = (typeof PANES)[number];
const ARROWS = new Map([
  ['ArrowLeft', PANES.length - 1],
  ['ArrowRight', 1]
]);

interface Props {
  report: Report;
  /** Null where there was no room for it. */
  timeline: TimelineSource | null;
  tools?: ComponentChildren;
  banner?: ComponentChildren;
}

/** The one view behind the Lab tab, the notebook output and the HTML file. */
export function ReportView({ report, timeline, tools, banner }: Props) {
  const [current, setCurrent] = useState<Pane>('Overview');
  // A pane is built when first shown and then kept, with its zoom and its search.
  const [visited] = useState(new Set<Pane>());
  const [focus, setFocus] = useState<{ rangeMs: [number, number]; hosts: string[] } | null>(null);
  const tabs = useRef<HTMLDivElement>(null);
  visited.add(current);

  // The control that asked is about to be hidden, and would take the keyboard's focus with it.
  const goTo = (pane: Pane) => {
    setCurrent(pane);
    (tabs.current!.children[PANES.indexOf(pane)] as HTMLElement).focus();
  };
  const show: ShowInTimeline = (rangeMs, hosts) => {
    setFocus({ rangeMs, hosts });
    goTo('Timeline');
  };
  const panes: Record<Pane, ComponentChildren> = {
    Overview: <Overview report={report} onShow={show} onShowFailed={() => goTo('Details')} />,
    Timeline: timeline ? (
      <Timeline source={timeline} focus={focus} />
    ) : (
      <div class="jprof-page">
        <Empty>
          This timeline is too large for a notebook output. Open the run from the Profiler sidebar.
        </Empty>
      </div>
    ),
    Ops: <Ops report={report} />,
    Memory: <Memory report={report} onShow={show} />,
    Details: <Details report={report} />
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (ARROWS.has(event.key)) {
      goTo(PANES[(PANES.indexOf(current) + ARROWS.get(event.key)!) % PANES.length]);
    }
  };

  return (
    <div class="jprof jprof-report">
      <header class="jprof-report-head">
        <div role="tablist" aria-label="Report" ref={tabs} onKeyDown={onKeyDown}>
          {PANES.map(pane => (
            <button
              key={pane}
              role="tab"
              aria-selected={pane === current}
              tabIndex={pane === current ? 0 : -1}
              onClick={() => setCurrent(pane)}
            >
              {pane}
            </button>
          ))}
        </div>
        <h2 class="jprof-line jprof-grow" title={report.path}>
          {report.title}
        </h2>
        {tools}
      </header>
      {banner}
      {PANES.filter(pane => visited.has(pane)).map(pane => (
        <div key={pane} class="jprof-pane" role="tabpanel" aria-label={pane} hidden={pane !== current}>
          {panes[pane]}
        </div>
      ))}
    </div>
  );
}
