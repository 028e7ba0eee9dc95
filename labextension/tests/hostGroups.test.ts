import { expect, test } from 'vitest';

import type { Host } from '../src/state/backend';
import { filterHosts, groupHosts, sharedEntries, summarise } from '../src/views/hostGroups';

const hosts = Array.from({ length: 1000 }, (_, index) => {
  const role = index < 40 ? 'ps' : 'worker';
  const status = index === 777 ? 'timeout' : 'ok';
  return {
    name: `${role}-${index}`,
    address: `node${index}:6009`,
    role,
    status,
    entry: 'node[0-999]'
  } as Host;
});
const names = (some: Host[]) => some.map(host => host.name);

test('folded groups show only their failing hosts, and come first if they have any', () => {
  expect(
    groupHosts(hosts, undefined).map(({ role, hosts, rows }) => [role, hosts.length, names(rows)])
  ).toEqual([
    ['worker', 960, ['worker-777']],
    ['ps', 40, []]
  ]);
});

test('an open or only group draws a bounded number of rows', () => {
  for (const [{ rows }] of [groupHosts(hosts, 'worker'), groupHosts(hosts.slice(40), undefined)]) {
    expect([rows.length, rows[0].name]).toEqual([50, 'worker-777']);
  }
});

test.each([
  ['PS', 40],
  ['timed out', 1],
  ['worker node99', 11],
  ['.*', 0]
])('the filter %s matches %i', (query, count) => expect(filterHosts(hosts, query)).toHaveLength(count));

test('ranges and jobs are told from single hosts', () => {
  const others = ['a:1', 'slurm://7', null].map(entry => ({ entry }) as Host);
  expect([...sharedEntries([...hosts, ...others]).keys()]).toEqual(['node[0-999]', 'slurm://7']);
});

test('a capture lists its failures, and the awaited hosts once they are few', () => {
  const awaiting = (count: number) =>
    summarise(hosts.map((host, at) => (at < count ? { ...host, status: 'collecting' } : host)));
  expect(names(awaiting(500).notable)).toEqual(['worker-777']);
  expect(names(awaiting(1).notable)).toEqual(['worker-777', 'ps-0']);
  expect(awaiting(1).counts.map(({ count }) => count)).toEqual([1, 1, 998]);
});
