/** What Python's display/views.py sends. Times are ms from the run's origin. Every string is untrusted text. */

export type Part =
  'input' | 'compute' | 'communication' | 'waiting' | 'compile' | 'copy' | 'dispatch' | 'host';
export type PartTimes = Record<Part, number>;

export interface Finding {
  kind: string;
  host: string | null;
  hosts: string[];
  share: number;
  message: string;
  advice: string;
  range_ms: [number, number];
}

export interface Verdict {
  verdict: string;
  findings: Finding[];
}

export interface Device {
  name: string;
  kernels: number;
  busy_ms: number;
  idle_ms: number;
}

export interface ReportHost {
  name: string;
  framework: string;
  steps: { count: number; median_ms: number } | null;
  parts_ms: PartTimes;
  devices: Device[];
  clock_offset_ms: number;
  series: { step: number[]; start_ms: number[]; duration_ms: number[] } | null;
}

export interface Op {
  name: string;
  type: string;
  count: number;
  total_ms: number;
  self_ms: number;
  avg_ms: number;
  min_ms: number;
  max_ms: number;
}

export interface LiveBlock {
  op: string;
  shape: string | null;
  count: number;
  bytes: number;
}

export interface Allocator {
  host: string;
  device: string;
  allocator: string;
  peak_bytes: number;
  peak_ms: number;
  times_ms: number[];
  in_use_bytes: number[];
  thinned: boolean;
  estimated: boolean;
  earlier_bytes: number;
  live_at_peak: LiveBlock[];
  live_count: number;
}

export interface CaptureDetails {
  label: string;
  started: string;
  duration_ms: number | null;
  status: string;
  settings: [string, string][];
  failed: { name: string; address: string; status: string; message: string }[];
  failed_count: number;
}

/** Each `*_count` is the whole number of a list that may have been cut. */
export interface Report extends Verdict {
  title: string;
  path: string;
  window_ms: number;
  step_ms: number | null;
  pace_setter: string | null;
  parts_ms: PartTimes;
  notes: string[];
  /** Outliers first. */
  hosts: ReportHost[];
  host_count: number;
  ops: { [Column in keyof Op]: Op[Column][] };
  op_count: number;
  op_self_ms: number;
  memory: Allocator[];
  memory_count: number;
  memory_notes: string[];
  capture: CaptureDetails | null;
}

export interface Change {
  name: string;
  base_ms: number;
  new_ms: number;
  change_ms: number;
}

export interface ComparedRun {
  title: string;
  path: string;
  host_count: number;
  step_ms: number | null;
  parts_ms: PartTimes;
}

export interface Comparison {
  verdict: 'faster' | 'slower' | 'same' | 'inconclusive';
  message: string;
  step_change: number | null;
  base: ComparedRun;
  new: ComparedRun;
  causes: (Change & { part: Part })[];
  ops: (Change & { type: string; status: 'added' | 'kept' | 'gone' })[];
  op_count: number;
  findings_fixed: Finding[];
  findings_new: Finding[];
  notes: string[];
}

/** Work in one of the server's processes. */
export interface Task {
  signal: AbortSignal;
  onProgress(done: number, total: number): void;
}
