import type { Host } from '../state/backend';
import { describeStatus } from './format';
import { matcher } from './report/layout';

/** Up to this many hosts are simply listed, in their own order. */
export const FEW_HOSTS = 8;
export const MOST_ROWS = 50;
const FOLDED_ROWS = 2;

export interface HostGroup {
  role: string;
  hosts: Host[];
  failing: number;
  /** Those to draw. */
  rows: Host[];
}

export function filterHosts(hosts: Host[], query: string): Host[] {
  const matches = matcher(query);
  return hosts.filter(({ name, address, role, status }) =>
    matches(`${name} ${address} ${role ?? ''} ${status === 'ok' ? '' : describeStatus(status).text}`)
  );
}

/** Failing hosts come first, as do their groups. Of several groups, all but `openRole` show only failures. */
export function groupHosts(hosts: Host[], openRole: string | undefined): HostGroup[] {
  const failing = hosts.filter(host => host.status !== 'ok');
  const healthy = hosts.filter(host => host.status === 'ok');
  const roles = bunch([...failing, ...healthy], host => host.role ?? '');
  return [...roles].map(([role, members]) => {
    const failing = members.filter(host => host.status !== 'ok').length;
    const open = roles.size === 1 || role === openRole;
    const rows = members.slice(0, open ? MOST_ROWS : Math.min(failing, FOLDED_ROWS));
    return { role, hosts: members, failing, rows };
  });
}

/** What the user added that stands for a range or a job, with the hosts that it gives now. */
export function sharedEntries(hosts: Host[]): Map<string, Host[]> {
  const entries = bunch(hosts, host => host.entry ?? '');
  return new Map(
    [...entries].filter(([entry, { length }]) => entry && (length > 1 || entry.includes('://')))
  );
}

export function bunch<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const bunches = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!bunches.get(key)?.push(item)) {
      bunches.set(key, [item]);
    }
  }
  return bunches;
}

/** The count of each status, and the hosts worth a row: failures, then the last few that are awaited. */
export function summarise<T extends { status: string }>(hosts: T[]) {
  const withTone = (...tones: string[]) =>
    hosts.filter(host => tones.includes(describeStatus(host.status).tone));
  const failed = withTone('bad', 'warning', 'muted');
  const awaited = withTone('active');
  const statuses = bunch([...failed, ...awaited, ...withTone('good')], host => host.status);
  return {
    counts: [...statuses].map(([status, { length }]) => ({ status, count: length })),
    notable: awaited.length > FEW_HOSTS ? failed : [...failed, ...awaited]
  };
}
