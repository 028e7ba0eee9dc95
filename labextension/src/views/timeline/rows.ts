/** Hosts, devices and threads, laid out as a list of rows. */
import type { Counter, Group, Host } from './source';

export const RULER_HEIGHT = 24;
const HEIGHTS = { host: 30, steps: 18, group: 22, lane: 18, counter: 38, note: 22 };
const TRACK_GAP = 3;

export interface Row {
  type: keyof typeof HEIGHTS;
  host: Host;
  top: number;
  height: number;
  /** What the source calls the blocks drawn here. */
  data?: string;
  label?: string;
  detail?: string;
  fold?: { key: string; open: boolean };
  counter?: Counter;
}

export const hostFold = (host: number) => `${host}`;
export const groupFold = (host: number, group: Group) => `${host}/g${group.name}`;
export const trackFold = (host: number, track: number) => `${host}/t${track}`;

/** `folds` holds what was opened or closed; the rest is as the layout suggests. */
export function layOut(hosts: Host[], layouts: Map<number, Group[]>, folds: Map<string, boolean>): Row[] {
  const rows: Row[] = [];
  let top = 0;
  const fold = (key: string, suggested: boolean) => ({ key, open: folds.get(key) ?? suggested });

  for (const host of hosts) {
    const add = (type: Row['type'], fields: Partial<Row>) => {
      rows.push({ type, host, top, height: HEIGHTS[type], ...fields });
      top += HEIGHTS[type];
    };
    const ofHost = fold(hostFold(host.id), false);
    add('host', { label: host.name, data: `${host.id}/activity`, fold: ofHost });
    if (!ofHost.open) {
      continue;
    }
    const groups = layouts.get(host.id);
    add('steps', { label: 'Steps', data: `${host.id}/steps` });
    if (!groups?.length) {
      add('note', { label: groups ? 'No threads to show' : 'Reading the trace…' });
    }
    for (const group of groups ?? []) {
      const ofGroup = fold(groupFold(host.id, group), group.open);
      const busiest = group.tracks[0];
      const previewed = !ofGroup.open && busiest && group.device;
      add('group', {
        label: group.name,
        detail: ofGroup.open ? undefined : `${group.tracks.length + group.counters.length}`,
        data: previewed ? `${host.id}/t${busiest.id}${busiest.lanes > 1 ? '' : '.0'}` : undefined,
        fold: ofGroup
      });
      if (!ofGroup.open) {
        continue;
      }
      for (const track of group.tracks) {
        const key = trackFold(host.id, track.id);
        const ofTrack = track.lanes > 1 ? fold(key, track.open) : undefined;
        const lanes = ofTrack?.open === false ? 0 : track.lanes;
        add('lane', { label: track.name, data: lanes ? `${key}.0` : key, fold: ofTrack });
        for (let lane = 1; lane < lanes; lane++) {
          add('lane', { data: `${key}.${lane}` });
        }
        top += TRACK_GAP;
      }
      for (const counter of group.counters) {
        add('counter', { label: counter.name, data: `${host.id}/c${counter.id}`, counter });
      }
    }
  }
  return rows;
}

export const rowsBetween = (rows: Row[], top: number, bottom: number): Row[] =>
  rows.filter(row => row.top + row.height > top && row.top <= bottom);

export const hostsOf = (rows: Row[]): Host[] => [...new Set(rows.map(row => row.host))];
