import { useEffect, useState } from 'preact/hooks';

import { messageOf } from '../state/backend';
import type { Verdict } from '../state/results';
import type { Workbench } from '../state/workbench';
import { Notice, Status } from './controls';

export function RunVerdict(props: { workbench: Workbench; id: string; onClick?: () => void }) {
  const { workbench, id } = props;
  const { visible } = workbench.state;
  const [answer, setAnswer] = useState<Verdict | string>();
  useEffect(() => {
    // A hidden sidebar must not make the server read traces.
    if (visible) {
      workbench.verdict(id).then(setAnswer, error => setAnswer(messageOf(error)));
    }
  }, [workbench, id, visible]);

  if (answer === undefined) {
    return visible ? <Status status="collecting" text="Reading the traces…" /> : null;
  }
  if (typeof answer === 'string') {
    return <Notice>{answer}</Notice>;
  }
  return (
    <p
      class={`jprof-notice jprof-notice-${answer.findings.length ? 'warning' : 'good'} jprof-run-verdict`}
      data-opens={!!props.onClick}
      onClick={props.onClick}
    >
      {answer.verdict}
    </p>
  );
}
