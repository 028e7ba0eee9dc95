import { expect, test } from 'vitest';

import { formatMs, formatShare, signed, timeTicks, valueTicks } from '../src/views/report/units';

test.each([
  [0, '0'],
  [0.000_42, '420 ns'],
  [0.0123, '12.3 µs'],
  [0.9999, '1 ms'],
  [108.96, '109 ms'],
  [999.9, '1 s'],
  [7_200_000, '7,200 s']
])('%d ms reads as %s', (ms, text) => expect(formatMs(ms)).toBe(text));

test('a small share is not shown as none, and a change carries its sign', () => {
  expect([0, 0.001, 0.786].map(formatShare)).toEqual(['0%', '<1%', '79%']);
  expect([-2, 0, 2].map(ms => signed(ms, formatMs))).toEqual(['−2 ms', '0', '+2 ms']);
});

test('the value axis reaches the largest value, even when that is zero', () => {
  expect(valueTicks(130, 4)).toEqual([0, 50, 100, 150]);
  expect(valueTicks(0, 4).at(-1)).toBeGreaterThan(0);
});

test('a short range late in a run has labels that differ', () => {
  const labels = timeTicks(2440.2, 2442.1, 4).map(tick => tick.label);
  expect(labels).toEqual(['2,440.5 ms', '2,441 ms', '2,441.5 ms', '2,442 ms']);
});
