import { useErrorBoundary } from 'preact/hooks';

import type { Comparison, Report } from '../../state/results';
import { Notice } from '../controls';
import { embeddedTimeline, type TimelineSource } from '../timeline';
import { CompareView } from './CompareView';
import { ReportView } from './ReportView';

type Saved = { report: Report; timeline: TimelineSource | null } | { comparison: Comparison };

/** The reverse of `packed` in Python's display/bounds.py. Null for data that is damaged. */
export async function unpack(data: string): Promise<Saved | null> {
  try {
    const bytes = Uint8Array.from(atob(data), letter => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
    const content = await new Response(stream).json();
    return { ...content, timeline: content.timeline && embeddedTimeline(content.timeline) };
  } catch {
    return null;
  }
}

/** A result that carries its own data, which anyone may have edited. */
export function SavedView({ saved }: { saved: Saved | null }) {
  const [error] = useErrorBoundary();
  if (error || !saved) {
    return (
      <div class="jprof">
        <Notice>
          This profile cannot be shown: it is damaged, or comes from a newer jupyter_profiler. Make it again.
        </Notice>
      </div>
    );
  }
  return 'report' in saved ? <ReportView {...saved} /> : <CompareView comparison={saved.comparison} />;
}
