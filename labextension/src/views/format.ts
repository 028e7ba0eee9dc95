import type { Capture, RunName } from '../state/backend';
import { counted, formatCount } from './report/units';

export type Tone = 'good' | 'warning' | 'bad' | 'active' | 'muted';

const STATUSES = new Map<string, [string, Tone]>([
  ['ok', ['Saved', 'good']],
  ['reachable', ['Reachable', 'good']],
  ['unreachable', ['Unreachable', 'bad']],
  ['not_a_profiler', ['Not a profiler', 'bad']],
  ['busy', ['Busy', 'warning']],
  ['idle', ['Idle', 'warning']],
  ['timeout', ['Timed out', 'bad']],
  ['lost', ['Lost', 'bad']],
  ['not_delivered', ['Not delivered', 'bad']],
  ['error', ['Error', 'bad']],
  ['connecting', ['Connecting', 'active']],
  ['waiting', ['Waiting', 'active']],
  ['recording', ['Recording', 'active']],
  ['collecting', ['Collecting', 'active']],
  ['saving', ['Saving', 'active']],
  ['complete', ['Complete', 'good']],
  ['partial', ['Partial', 'warning']],
  ['failed', ['Failed', 'bad']],
  ['cancelled', ['Discarded', 'muted']]
]);

export function describeStatus(status: string): { text: string; tone: Tone } {
  const [text, tone] = STATUSES.get(status) ?? [status, 'muted'];
  return { text, tone };
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const rounded = Number(bytes.toPrecision(3));
  const power = Math.min(Math.floor(Math.log10(Math.max(rounded, 1)) / 3), units.length - 1);
  return `${rounded / 1000 ** power} ${units[power]}`;
}

export function formatDuration(ms: number): string {
  if (ms >= 120_000) {
    return `${Number((ms / 60_000).toFixed(1))} min`;
  }
  return ms < 1000 ? `${Math.round(ms)} ms` : `${Number((ms / 1000).toFixed(1))} s`;
}

export function formatTime(iso: string): string {
  const time = new Date(iso);
  const day = { month: 'short', day: 'numeric' } as const;
  const year = time.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return time.toLocaleString(undefined, {
    ...day,
    year,
    hour: 'numeric',
    minute: '2-digit',
    second: '2-digit'
  });
}

export function titleOf(capture: RunName): string {
  return capture.label || formatTime(capture.started);
}

/** "3 hosts", or "2 of 3 hosts" when some gave no trace. */
export function countTraced({ hosts }: Capture): string {
  const traced = hosts.filter(host => host.status === 'ok').length;
  const total = counted(hosts.length, 'host');
  return traced === hosts.length ? total : `${formatCount(traced)} of ${total}`;
}
