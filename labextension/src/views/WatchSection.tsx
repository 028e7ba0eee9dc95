import type { RunName } from '../state/backend';
import { lastSlowSpell, type Beat, type Watch, type WatchPlan } from '../state/watch';
import { comparedRuns, runOf } from './beats';
import { Field, Notice, Section } from './controls';
import { formatDuration, formatTime } from './format';
import { counted } from './report/units';
import { WatchChart } from './WatchChart';
import './watch.css';

interface Props {
  watch: Watch;
  openRuns(...runs: RunName[]): void;
}

export function WatchSection({ watch, openRuns }: Props) {
  const { running, beats, every_s, duration_s, keep } = watch.state;
  const { errors } = watch.workbench.state;
  const [slow] = lastSlowSpell(beats);

  const text = (key: keyof WatchPlan, title: string) => (
    <input
      type="text"
      spellcheck={false}
      title={title}
      value={watch.plan[key]}
      onInput={event => watch.setPlan({ [key]: event.currentTarget.value })}
    />
  );
  const toggle = (
    <button
      class="jprof-switch"
      role="switch"
      title="Capture the checked hosts again and again, with the options under Capture"
      aria-label="Watch"
      aria-checked={running}
      aria-busy={watch.switching}
      onClick={() => watch.toggle()}
    />
  );

  return (
    <Section title="Watch" tools={toggle}>
      {running ? (
        <p class="jprof-detail">
          Captures {formatDuration(duration_s! * 1000)} every {formatDuration(every_s! * 1000)}, and keeps{' '}
          {counted(keep!, 'run')}.
        </p>
      ) : (
        <div class="jprof-fields">
          <Field name="Every">{text('every', 'Such as 30s or 5m')}</Field>
          <Field name="Runs to keep">
            {text('keep', 'Slow windows and their baseline are kept besides')}
          </Field>
        </div>
      )}
      {/* When the server is down, Hosts says so too. */}
      <Notice>{watch.error !== errors.hostList && watch.error}</Notice>
      <Notice>{errors.watch}</Notice>
      {running && !beats.length && <p class="jprof-hint">Taking the first window…</p>}
      {beats.length > 0 && <WatchChart beats={beats} onOpen={beat => openRuns(runOf(beat))} />}
      {slow && <SlowWindow beat={slow} openRuns={openRuns} />}
    </Section>
  );
}

function SlowWindow({ beat, openRuns }: { beat: Beat } & Pick<Props, 'openRuns'>) {
  const runs = comparedRuns(beat);
  return (
    <>
      <p class="jprof-notice jprof-notice-warning">
        <strong>{formatTime(beat.started)}.</strong> {beat.message}
      </p>
      {runs && (
        <button class="jprof-button" onClick={() => openRuns(...runs)}>
          Compare with baseline
        </button>
      )}
    </>
  );
}
