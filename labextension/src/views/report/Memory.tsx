import { useMemo, useState } from 'preact/hooks';

import type { Allocator, LiveBlock, Report } from '../../state/results';
import { formatBytes } from '../format';
import { Block, Empty, Notes } from './layout';
import { LineChart } from './LineChart';
import type { ShowInTimeline } from './ReportView';
import { Meter, Table, type Column } from './Table';
import { formatCount, formatMs, formatShare } from './units';

/** How much of the chart a click on it shows, on each side. */
const NEARBY = 0.02;

export function Memory({ report, onShow }: { report: Report; onShow: ShowInTimeline }) {
  const [chosen, setChosen] = useState(0);
  const allocator: Allocator | undefined = report.memory[chosen];
  const lines = useMemo(
    () =>
      allocator
        ? [
            {
              x: allocator.times_ms,
              y: allocator.in_use_bytes,
              end: allocator.times_ms.at(-1)!,
              stressed: true
            }
          ]
        : [],
    [allocator]
  );
  if (!allocator) {
    return (
      <div class="jprof-page">
        <Empty>{report.memory_notes.join(' ')}</Empty>
      </div>
    );
  }

  const { times_ms, in_use_bytes, peak_bytes, peak_ms } = allocator;
  const nearby = (times_ms.at(-1)! - times_ms[0] || report.window_ms) * NEARBY;
  const notes = [
    ...report.memory_notes,
    allocator.thinned && 'The chart is thinned to the lowest and highest point of each stretch.',
    allocator.estimated && 'The trace has sizes but no totals, so more may have been in use.',
    report.memory.length < report.memory_count &&
      `Only the ${report.memory.length} highest peaks of ${formatCount(report.memory_count)} allocators are here.`
  ].filter(note => note !== false);

  return (
    <div class="jprof-page">
      <Block
        title="Memory in use"
        detail={`Peak of ${allocator.estimated ? 'at least ' : ''}${formatBytes(peak_bytes)} at ${formatMs(peak_ms)}`}
        tools={
          <select
            aria-label="Allocator"
            value={chosen}
            onChange={event => setChosen(Number(event.currentTarget.value))}
          >
            {report.memory.map((other, index) => (
              <option key={index} value={index}>
                {other.host} · {other.device} · {other.allocator} ({formatBytes(other.peak_bytes)})
              </option>
            ))}
          </select>
        }
      >
        <LineChart
          label="Memory in use over the window"
          level
          lines={lines}

          formatY={formatBytes}
          marked={{ line: 0, index: in_use_bytes.indexOf(peak_bytes) }}
          describe={({ index }) => [formatBytes(in_use_bytes[index]), `at ${formatMs(times_ms[index])}`]}
          onPick={({ index }) =>
            onShow([times_ms[index] - nearby, times_ms[index] + nearby], [allocator.host])
          }
        />
      </Block>
      <LiveAtPeak allocator={allocator} />
      <Notes notes={notes} />
    </div>
  );
}

function LiveAtPeak({ allocator }: { allocator: Allocator }) {
  const { live_at_peak, live_count, earlier_bytes, peak_bytes } = allocator;
  const columns: Column<LiveBlock>[] = [
    { title: 'Allocated by', weight: 3, value: block => block.op },
    { title: 'Shape', value: block => block.shape ?? '' },
    {
      title: 'Blocks',
      minor: true,
      width: 72,
      value: block => block.count,
      show: block => formatCount(block.count)
    },
    { title: 'Size', width: 90, value: block => block.bytes, show: block => formatBytes(block.bytes) },
    {
      title: 'Of the peak',
      minor: true,
      width: 120,
      value: block => block.bytes,
      show: ({ bytes }) => <Meter share={bytes / peak_bytes}>{formatShare(bytes / peak_bytes)}</Meter>
    }
  ];
  const details = [
    earlier_bytes > 0 && `${formatBytes(earlier_bytes)} more was allocated before the trace began.`,
    live_at_peak.length < live_count && `The largest ${live_at_peak.length} of ${formatCount(live_count)}.`
  ];
  return (
    <Block title="Live at the peak" detail={details.filter(Boolean).join(' ')}>
      {live_at_peak.length ? (
        <Table label="Live at the peak" rows={live_at_peak} columns={columns} sortedBy="Size" />
      ) : (
        <Empty>The trace does not say which ops held this memory.</Empty>
      )}
    </Block>
  );
}
