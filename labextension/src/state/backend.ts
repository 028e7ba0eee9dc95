/** What the views need from Python, however it is reached. Every string in it is untrusted text. */

import type { Verdict } from './results';

export interface Settings {
  logdir: string;
  max_duration_s: number;
}

export interface Host {
  name: string;
  /** Empty for a row that stands for a source that could not be read. */
  address: string;
  role: string | null;
  index: number | null;
  source: string;
  /** Set for a host that the user added, and so may remove. */
  entry: string | null;
  status: string;
  message: string | null;
}

export interface HostResult {
  name: string;
  address: string;
  status: string;
  file: string | null;
  bytes: number | null;
  message: string | null;
}

export interface Capture {
  id: string;
  label: string;
  started: string;
  duration_ms: number | null;
  path: string | null;
  status: 'running' | 'complete' | 'partial' | 'failed' | 'cancelled';
  hosts: HostResult[];
  phase?: 'connecting' | 'waiting' | 'recording' | 'collecting' | 'saving';
  progress?: number;
  error?: string;
  /** `watch` marks a watch's captures; `pinned` is the reason why it keeps one. */
  metadata?: { watch?: string; pinned?: string };
}

/** Enough to open a run in a tab. */
export type RunName = Pick<Capture, 'id' | 'label' | 'started'>;

export interface CaptureOptions {
  duration: string;
  delay: string;
  retries: number;
  label: string;
  host_tracer_level: number;
  device_tracer_level: number;
  python_tracer_level: number;
  memory: number;
}

export interface Backend {
  settings(): Promise<Settings>;
  hosts(): Promise<Host[]>;
  addHosts(text: string): Promise<void>;
  removeHost(entry: string): Promise<void>;
  captures(): Promise<Capture[]>;
  start(request: CaptureOptions & { hosts: string[] }): Promise<Capture>;
  capture(id: string): Promise<Capture>;
  stop(id: string): Promise<Capture>;
  cancel(id: string): Promise<Capture>;
  delete(id: string): Promise<void>;
  archive(id: string): Promise<Blob>;
  verdict(id: string): Promise<Verdict>;
  /** A backend that pushes the changes of running captures is not polled for them. */
  subscribe?(listener: (capture: Capture) => void): void;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
