import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';

import type { Change, Comparison } from '../../state/results';
import type { Tone } from '../format';
import '../styles';
import { Findings } from './Findings';
import { Block, Empty, Figures, Headline, matcher, Notes, Search } from './layout';
import { PartBars, Swatch } from './parts';
import { Table, type Column } from './Table';
import { counted, formatCount, formatMs, signed } from './units';
import './report.css';
import './charts.css';

const TONES: Record<Comparison['verdict'], Tone> = {
  faster: 'good',
  slower: 'warning',
  same: 'good',
  inconclusive: 'muted'
};

export function CompareView({ comparison, tools }: { comparison: Comparison; tools?: ComponentChildren }) {
  const { base, new: next, step_change, causes, findings_fixed, findings_new } = comparison;
  const figures = [
    base.step_ms !== null && { label: 'Base step', value: formatMs(base.step_ms) },
    next.step_ms !== null && { label: 'New step', value: formatMs(next.step_ms) },
    step_change !== null && {
      label: 'Change',
      value: signed(step_change, size => `${(100 * size).toFixed(1)}%`)
    },
    {
      label: 'Hosts',
      value: [...new Set([base.host_count, next.host_count])].map(formatCount).join(' → ')
    }
  ];
  const partColumn: Column<Comparison['causes'][number]> = {
    title: 'Part',
    weight: 2.5,
    value: cause => cause.name,
    show: ({ part, name }) => (
      <>
        <Swatch part={part} /> {name.charAt(0).toUpperCase() + name.slice(1)}
      </>
    )
  };

  return (
    <div class="jprof jprof-report">
      <header class="jprof-report-head">
        <h2 class="jprof-grow jprof-sides">
          <span class="jprof-chip">Base</span>
          <span class="jprof-line" title={base.path}>
            {base.title}
          </span>
          <span class="jprof-chip">New</span>
          <span class="jprof-line" title={next.path}>
            {next.title}
          </span>
        </h2>
        {tools}
      </header>
      <div class="jprof-pane">
        <div class="jprof-page">
          <section class="jprof-block" aria-label="Verdict">
            <Headline tone={TONES[comparison.verdict]}>{comparison.message}</Headline>
            <Figures figures={figures.filter(figure => !!figure)} />
          </section>
          {findings_new.length > 0 && (
            <Block title="New findings">
              <Findings findings={findings_new} />
            </Block>
          )}
          {findings_fixed.length > 0 && (
            <Block title="Fixed" detail="Found in the base run only">
              <Findings findings={findings_fixed} fixed />
            </Block>
          )}
          {causes.length > 0 && (
            <Block title="Step breakdown" detail="The mean step of the mean host">
              <PartBars
                rows={[
                  { name: 'Base', times: base.parts_ms },
                  { name: 'New', times: next.parts_ms }
                ]}
              />
              <Table label="Parts" rows={causes} columns={[partColumn, ...changeColumns(causes)]} />
            </Block>
          )}
          {comparison.ops.length > 0 && <OpChanges comparison={comparison} />}
          <Notes notes={comparison.notes} />
        </div>
      </div>
    </div>
  );
}

function OpChanges({ comparison: { ops, op_count } }: { comparison: Comparison }) {
  const [query, setQuery] = useState('');
  const rows = useMemo(() => {
    const matches = matcher(query);
    return ops.filter(op => matches(`${op.name} ${op.type}`));
  }, [ops, query]);
  const opColumn: Column<Comparison['ops'][number]> = {
    title: 'Op',
    weight: 2.5,
    value: op => op.name,
    show: op => (
      <>
        {op.status !== 'kept' && <span class="jprof-chip">{op.status}</span>} {op.name}
      </>
    )
  };
  const cut = ops.length < op_count ? ` of ${formatCount(op_count)}` : '';
  return (
    <Block
      title="Ops"
      detail={`Time in each step; ${counted(ops.length, 'op')}${cut}, largest change first`}
      tools={<Search label="Search ops" value={query} onInput={setQuery} />}
    >
      {rows.length ? (
        <Table label="Ops" rows={rows} columns={[opColumn, ...changeColumns(ops)]} />
      ) : (
        <Empty>No op has such a name or type.</Empty>
      )}
    </Block>
  );
}

function changeColumns(rows: Change[]): Column<Change>[] {
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.change_ms)), 0) || 1;
  return [
    { title: 'Base', width: 80, value: row => row.base_ms, show: row => formatMs(row.base_ms) },
    { title: 'New', width: 80, value: row => row.new_ms, show: row => formatMs(row.new_ms) },
    {
      title: 'Change',
      width: 96,
      value: row => row.change_ms,
      show: row => signed(row.change_ms, formatMs)
    },
    {
      title: 'Faster · slower',
      width: 150,
      minor: true,
      value: row => Math.abs(row.change_ms),
      show: ({ change_ms }) => (
        <span class="jprof-meter jprof-diverging" data-more={change_ms > 0}>
          <span style={{ '--jprof-share': Math.abs(change_ms) / largest }} />
        </span>
      )
    }
  ];
}
