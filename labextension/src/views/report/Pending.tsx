import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { messageOf } from '../../state/backend';
import type { Task } from '../../state/results';
import { Notice, Status } from '../controls';
import { formatCount } from './units';

interface Props<T> {
  load: (task: Task) => Promise<T>;
  children: (value: T) => ComponentChildren;
}

type Outcome<T> = { value: T } | { error: string } | 'cancelled';

/** Progress with a way to cancel, then the result, or the error with a way to try again. */
export function Pending<T>({ load, children }: Props<T>) {
  const [attempt, setAttempt] = useState(() => new AbortController());
  const [outcome, setOutcome] = useState<Outcome<T>>();
  const [[done, total], setProgress] = useState([0, 0]);
  useEffect(() => {
    const { signal } = attempt;
    load({ signal, onProgress: (...progress) => setProgress(progress) }).then(
      value => signal.aborted || setOutcome({ value }),
      error => signal.aborted || setOutcome({ error: messageOf(error) })
    );
    return () => attempt.abort();
  }, [attempt]);

  if (typeof outcome === 'object' && 'value' in outcome) {
    return <>{children(outcome.value)}</>;
  }
  const cancel = () => {
    attempt.abort();
    setOutcome('cancelled');
  };
  const retry = () => {
    setOutcome(undefined);
    setProgress([0, 0]);
    setAttempt(new AbortController());
  };
  const count = total > 1 ? ` ${formatCount(done)} of ${formatCount(total)}` : '';
  return (
    <div class="jprof jprof-placeholder">
      <div class="jprof-waiting">
        {!outcome && <Status status="collecting" text={`Reading the traces…${count}`} />}
        {!outcome && total > 1 && <progress aria-label="Hosts read" value={done} max={total} />}
        {outcome === 'cancelled' ? <p class="jprof-hint">Cancelled.</p> : <Notice>{outcome?.error}</Notice>}
        <button class="jprof-button" onClick={outcome ? retry : cancel}>
          {outcome ? 'Try again' : 'Cancel'}
        </button>
      </div>
    </div>
  );
}
