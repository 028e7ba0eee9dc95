import { Widget } from '@lumino/widgets';
import { render, type ComponentChild } from 'preact';
import { useMemo, useState } from 'preact/hooks';

import type { HttpBackend, Source } from '../backends/http';
import { messageOf } from '../state/backend';
import type { Report } from '../state/results';
import { Icon, Notice } from '../views/controls';
import { CompareView } from '../views/report/CompareView';
import { Pending } from '../views/report/Pending';
import { ReportView } from '../views/report/ReportView';
import { save } from '../views/save';
import { remoteTimeline } from '../views/timeline';
import { profilerIcon } from './icon';

/** Draws when first shown, so that tabs restored in the background cost the server nothing. */
export class ViewTab extends Widget {
  constructor(private view: () => ComponentChild) {
    super();
    this.title.icon = profilerIcon;
    this.title.closable = true;
    this.node.tabIndex = -1;
    this.addClass('jprof-tab');
  }

  dispose(): void {
    render(null, this.node);
    super.dispose();
  }

  protected onResize(): void {
    if (this.isVisible && !this.node.firstChild) {
      this.update();
    }
  }

  protected onAfterShow(): void {
    this.onResize();
  }

  protected onUpdateRequest(): void {
    if (this.isVisible) {
      render(this.view(), this.node);
    }
  }

  protected onActivateRequest(): void {
    if (!this.node.contains(document.activeElement)) {
      this.node.focus();
    }
  }

  protected onCloseRequest(): void {
    this.dispose();
  }
}

interface RunProps {
  backend: HttpBackend;
  source: Source;
}

export function RunReport(props: RunProps) {
  return (
    <Pending load={task => props.backend.view(props.source, task)}>
      {report => <LoadedReport {...props} report={report} />}
    </Pending>
  );
}

function LoadedReport({ backend, source, report }: RunProps & { report: Report }) {
  const timeline = useMemo(
    () => remoteTimeline((query, signal) => backend.timeline(source, query, signal)),
    [report]
  );
  const [saving, setSaving] = useState(false);
  const [error, setError] = useState('');
  const download = async () => {
    setSaving(true);
    setError('');
    await backend.page(source).then(
      page => save(page, `${report.title}.html`),
      error => setError(messageOf(error))
    );
    setSaving(false);
  };
  const button = (
    <button
      class="jprof-button"
      title="Download this report as one HTML file"
      aria-label="Download"
      aria-busy={saving}
      onClick={saving ? undefined : download}
    >
      <Icon name={saving ? 'active' : 'download'} />
      <span>Download</span>
    </button>
  );
  return <ReportView report={report} timeline={timeline} tools={button} banner={<Notice>{error}</Notice>} />;
}

export function RunComparison(props: { backend: HttpBackend; ids: [string, string]; onSwap: () => void }) {
  const { backend } = props;
  const [base, next] = props.ids;
  const swap = (
    <button class="jprof-button" title="Swap the base and the new run" onClick={props.onSwap}>
      Swap
    </button>
  );
  return (
    <Pending key={base} load={task => backend.compare(base, next, task)}>
      {comparison => <CompareView comparison={comparison} tools={swap} />}
    </Pending>
  );
}
