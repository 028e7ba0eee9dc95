import { useMemo } from 'preact/hooks';

import type { Report, ReportHost } from '../../state/results';
import { Block, Empty } from './layout';
import { LineChart } from './LineChart';
import type { ShowInTimeline } from './ReportView';
import { counted, formatCount, formatMs } from './units';

const MOST_LINES = 32;

export function StepChart(props: { report: Report; hosts: ReportHost[]; onShow: ShowInTimeline }) {
  const { report, hosts, onShow } = props;
  const { stepping, drawn, lead, lines } = useMemo(() => {
    const stepping = hosts.filter(host => host.series);
    const drawn = stepping.slice(0, MOST_LINES);
    const names = [...report.findings.map(finding => finding.host), report.pace_setter];
    const lead = names.map(name => drawn.find(host => host.name === name)).find(Boolean) ?? drawn[0];
    const lines = drawn.map(host => ({
      x: host.series!.start_ms,
      y: host.series!.duration_ms,
      end: host.series!.start_ms.at(-1)! + host.series!.duration_ms.at(-1)!,
      stressed: host === lead
    }));
    return { stepping, drawn, lead, lines };
  }, [report, hosts]);

  if (!drawn.length) {
    return (
      <Block title="Step time">
        <Empty>No whole step was seen. Capture for longer, or mark the steps in the training loop.</Empty>
      </Block>
    );
  }
  const thinned = drawn.some(host => host.series!.step.length < host.steps!.count);
  const others = counted(drawn.length - 1, 'other host');
  const legend = drawn.length > 1 && (
    <ul class="jprof-legend">
      <li>
        <span class="jprof-stroke" data-stressed />
        <span class="jprof-line">{lead.name}</span>
      </li>
      <li>
        <span class="jprof-stroke" />
        {drawn.length < stepping.length
          ? `${others}, the most unusual of ${formatCount(stepping.length)}`
          : others}
      </li>
    </ul>
  );
  return (
    <Block
      title="Step time"
      detail={
        thinned
          ? 'Thinned to the shortest and longest step of each stretch'
          : 'Click a step to see its timeline'
      }
      tools={legend}
    >
      <LineChart
        label="Step time over the window"
        lines={lines}

        formatY={formatMs}
        describe={({ line, index }) => [
          formatMs(lines[line].y[index]),
          `Step ${formatCount(drawn[line].series!.step[index] + 1)} on ${drawn[line].name}`
        ]}
        onPick={({ line, index }) => {
          const start = lines[line].x[index];
          onShow([start, start + lines[line].y[index]], [drawn[line].name]);
        }}
      />
    </Block>
  );
}
