import { expect, test, vi } from 'vitest';

import { Blocks } from '../src/views/timeline/blocks';
import { embeddedTimeline } from '../src/views/timeline/embedded';
import { TimelineModel } from '../src/views/timeline/model';
import { Search } from '../src/views/timeline/search';
import { confined, lengthText, ticks, zoomed } from '../src/views/timeline/time';

const settle = () => new Promise(resolve => setTimeout(resolve));
const { signal } = new AbortController();

/** Hosts 0 and 700 have a thread, with two matmuls and a merged block under one call. */
function cluster() {
  const groups = [
    {
      name: 'CPU',
      device: true,
      open: false,
      counters: [],
      tracks: [{ id: 0, name: 'main', lanes: 2, open: false }]
    }
  ];
  const rows = [0, 700].flatMap(host => [
    [`${host}/t0.0`, { gap: [0], length: [9e6], kind: [0] }],
    [`${host}/t0.1`, { gap: [1e6, 1e6, 1e6], length: [1e6, 1e6, 1e6], kind: [1, 1, 1], events: [1, 50, 1] }]
  ]);
  return embeddedTimeline({
    outline: {
      end: 1e7,
      opening: [0, 4e6],
      unfolded: 0,
      hosts: Array.from({ length: 1000 }, (_, id) => ({ id, name: `h${id}`, findings: [] }))
    },
    layouts: { 0: groups, 700: groups },
    rows: Object.fromEntries(rows),
    kinds: [
      ['call', 'dispatch', null],
      ['MatMul', 'compute', '']
    ],
    thinned: true,
    hostsLeftOut: 0
  });
}

async function opened(source = cluster(), focus = null) {
  const model = new TimelineModel(source, () => {});
  model.focus(focus);
  await model.load();
  model.resize(1000, 300);
  await settle();
  return model;
}

test('zooming keeps the anchor in place and the view inside the run', () => {
  expect(zoomed([1000, 2000], 0.5, 0.2)).toEqual([1100, 1600]);
  expect(confined([900, 1200], 1000)).toEqual([700, 1000]);
  expect(confined([-5000, 5000], 1000)).toEqual([0, 1000]);
  expect(confined([500, 500], 1000)).toEqual([490, 510]);
});

test.each([20, 3e3, 7e6, 4e10])('ticks across %d ns are told apart', span => {
  const texts = ticks([5e9, 5e9 + span], 1000).map(tick => tick.text);
  expect(texts.length).toBeGreaterThan(2);
  expect(new Set(texts).size).toBe(texts.length);
});

test.each([
  [0, '0 ns'],
  [1500, '1.5 µs'],
  [999_900, '1 ms'],
  [4321e9, '4321 s']
])('%d ns read as %s', (ns, text) => expect(lengthText(ns)).toBe(text));

test('the pointer finds the nearest block within reach', () => {
  const blocks = new Blocks({ gap: [10, 20], length: [10, 0], kind: [0, 0] });
  expect([0, 8, 15, 22, 30, 39, 42, 50].map(time => blocks.near(time, 3))).toEqual([
    -1, 0, 0, 0, -1, 1, 1, -1
  ]);
});

test('only the hosts in view are asked for, and a short pan asks for nothing', async () => {
  const source = cluster();
  const view = vi.spyOn(source, 'view');
  const model = await opened(source);
  expect(Math.max(...view.mock.calls.flatMap(([rows]) => rows.map(row => parseInt(row))))).toBeLessThan(10);
  view.mockClear();
  model.pan(100);
  await settle();
  expect(view).not.toHaveBeenCalled();
  for (let turn = 0; turn < 20; turn++) {
    model.zoom(0.8);
  }
  await settle();
  expect(view).toHaveBeenCalledTimes(2);
  const [start, end] = view.mock.lastCall[1];
  expect((end - start) / (model.range[1] - model.range[0])).toBeCloseTo(1.5);
});

test('a focus that comes before the outline still zooms and reveals its host', async () => {
  const model = await opened(cluster(), { rangeMs: [5, 6], hosts: ['h700'] });
  expect(model.range).toEqual([4.96e6, 6.04e6]);
  expect(model.visibleRows.filter(row => row.fold?.open).map(row => row.label)).toEqual(['h700']);
});

test('search walks through the hosts both ways, and unfolds what it finds', async () => {
  const model = await opened();
  const search = new Search(model);
  search.setText(' matmul ');
  const seen = [];
  for (const direction of [1, 1, 1, -1, -1, -1]) {
    await search.step(direction);
    seen.push(search.status);
    expect(model.visibleRows.map(row => row.data)).toContain(model.selection.event.row);
  }
  expect(seen.map(text => text.replace(' of 2 on ', '@'))).toEqual([
    '1@h0',
    '2@h0',
    '1@h700',
    '2@h0',
    '1@h0',
    '2@h700'
  ]);
  search.setText('conv');
  await search.step(1);
  expect([search.status, model.highlight]).toEqual(['No matches', '']);
});

test('saved totals are cut to the range and skip plumbing and merged blocks', async () => {
  const { ops } = await cluster().totals([0], [1.5e6, 1e7], signal);
  expect(ops).toEqual([{ name: 'MatMul', count: 2, total: 1.5e6 }]);
});

test('after an error nothing more is asked until the user tries again', async () => {
  const source = cluster();
  const view = vi.spyOn(source, 'view').mockRejectedValueOnce(new Error('Crashed.'));
  const model = await opened(source);
  model.zoom(0.1);
  expect([model.loader.error, view.mock.calls.length]).toEqual(['Crashed.', 1]);
  await model.load();
  await settle();
  expect(model.loader.blocks('0/activity')).toBeDefined();
});
