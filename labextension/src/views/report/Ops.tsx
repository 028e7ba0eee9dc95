import { useMemo, useState } from 'preact/hooks';

import type { Op, Report } from '../../state/results';
import { Block, Empty, matcher, Search } from './layout';
import { Meter, Table, type Column } from './Table';
import { counted, formatCount, formatMs, formatShare } from './units';

/** More than the tallest screen shows; the page's own height is the real limit. */
const MOST_ROWS = 80;

const time = (title: string, key: keyof Op & `${string}_ms`): Column<Op> => ({
  title,
  width: 76,
  value: op => op[key],
  show: op => formatMs(op[key])
});

export function Ops({ report }: { report: Report }) {
  const [query, setQuery] = useState('');
  const all = useMemo(() => {
    const { name, type, count, total_ms, self_ms, avg_ms, min_ms, max_ms } = report.ops;
    return name.map((_, at) => ({
      name: name[at],
      type: type[at],
      count: count[at],
      total_ms: total_ms[at],
      self_ms: self_ms[at],
      avg_ms: avg_ms[at],
      min_ms: min_ms[at],
      max_ms: max_ms[at]
    }));
  }, [report]);
  const rows = useMemo(() => {
    const matches = matcher(query);
    return all.filter(op => matches(`${op.name} ${op.type}`));
  }, [all, query]);

  const shareOf = (op: Op) => op.self_ms / (report.op_self_ms || 1);
  const columns: Column<Op>[] = [
    { title: 'Op', weight: 3.2, value: op => op.name },
    { title: 'Type', weight: 1.3, minor: true, value: op => op.type },
    {
      title: 'Share',
      minor: true,
      width: 112,
      value: shareOf,
      show: op => <Meter share={shareOf(op)}>{formatShare(shareOf(op))}</Meter>
    },
    time('Self', 'self_ms'),
    time('Total', 'total_ms'),
    { title: 'Calls', width: 84, value: op => op.count, show: op => formatCount(op.count) },
    { ...time('Mean', 'avg_ms'), minor: true },
    { ...time('Min', 'min_ms'), minor: true },
    { ...time('Max', 'max_ms'), minor: true }
  ];
  const cut = all.length < report.op_count ? `, the largest of ${formatCount(report.op_count)}` : '';
  const found = query ? `${formatCount(rows.length)} of ` : '';

  return (
    <div class="jprof-page jprof-page-filled">
      <Block
        title="Ops and kernels"
        detail={`${found}${counted(all.length, 'op')}${cut}. Self time leaves out the ops inside.`}
        tools={<Search label="Search ops" value={query} onInput={setQuery} />}
      >
        {rows.length ? (
          <Table label="Ops" rows={rows} columns={columns} sortedBy="Self" mostRows={MOST_ROWS} />
        ) : (
          <Empty>{all.length ? 'No op has such a name or type.' : 'This run has no ops or kernels.'}</Empty>
        )}
      </Block>
    </div>
  );
}
