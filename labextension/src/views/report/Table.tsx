import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { Icon } from '../controls';

export interface Column<Row> {
  title: string;
  /** What the column sorts by. */
  value: (row: Row) => string | number;
  show?: (row: Row) => ComponentChildren;
  /** In pixels, for numbers. Text shares what is left, by its `weight`. */
  width?: number;
  weight?: number;
  /** Left out where the view is narrow. */
  minor?: boolean;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  /** The title of the column by which the rows come, largest first. */
  sortedBy?: string;
  mostRows?: number;
}

const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;

const collator = new Intl.Collator('en', { numeric: true });

export const byName = (a: string, b: string): number => collator.compare(a, b);

/** Sorts by any column, and draws only the rows in sight. */
export function Table<Row>({ label, rows, columns, sortedBy, mostRows = 12 }: Props<Row>) {
  const [order, setOrder] = useState({ title: sortedBy, ascending: false });
  const [top, setTop] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const sorted = useMemo(() => {
    const value = columns.find(({ title }) => title === order.title)?.value;
    if (!value) {
      return rows;
    }
    const keys = rows.map(value);
    const compare = (a: string | number, b: string | number) =>
      typeof a === 'string' ? byName(a, b as string) : a - (b as number);
    return [...keys.keys()]
      .sort((a, b) => compare(keys[a], keys[b]) * (order.ascending ? 1 : -1))
      .map(at => rows[at]);
    // Callers build their columns anew on each render, and a title says which one it is.
  }, [rows, order]);
  useLayoutEffect(() => {
    scroller.current!.scrollTop = 0;
    setTop(0);
  }, [sorted]);

  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const shown = sorted.slice(first, first + mostRows + 2 * SPARE_ROWS);
  const style = { '--jprof-row-height': `${ROW_HEIGHT}px`, maxHeight: (mostRows + 1.5) * ROW_HEIGHT };
  const cells = columns.map(({ width, weight = 1, minor }) => ({
    style: { flex: width ? `0 0 ${width}px` : weight },
    'data-number': !!width,
    'data-minor': minor
  }));

  return (
    <div
      class="jprof-table"
      role="table"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      tabIndex={0}
      ref={scroller}
      style={style}
      onScroll={event => setTop(event.currentTarget.scrollTop)}
    >
      <div role="row" class="jprof-table-head">
        {columns.map(({ title, width }, column) => {
          const direction =
            order.title === title ? (order.ascending ? 'ascending' : 'descending') : undefined;
          return (
            <div key={title} role="columnheader" aria-sort={direction} {...cells[column]}>
              <button onClick={() => setOrder({ title, ascending: direction ? !order.ascending : !width })}>
                {title}
                {direction && <Icon name="chevron" />}
              </button>
            </div>
          );
        })}
      </div>
      <div role="rowgroup" style={{ height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
        {shown.map((row, at) => (
          <div key={first + at} role="row" aria-rowindex={first + at + 2}>
            {columns.map(({ title, value, show = value, width }, column) => (
              <div key={title} role="cell" {...cells[column]} title={width ? undefined : `${value(row)}`}>
                {show(row)}
              </div>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}

/** A number with a bar beside it, as long as its share. */
export function Meter({ share, children }: { share: number; children: string }) {
  return (
    <span class="jprof-meter">
      <span style={{ '--jprof-share': Math.min(1, share || 0) }} />
      {children}
    </span>
  );
}
