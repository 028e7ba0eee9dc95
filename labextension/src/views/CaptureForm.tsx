import type { Capture } from '../state/backend';
import type { Workbench } from '../state/workbench';
import { Field, Icon, Notice, Section } from './controls';
import { describeStatus } from './format';
import { HostResults } from './HostResults';
import { counted } from './report/units';

export function CaptureForm({ workbench }: { workbench: Workbench }) {
  const { options, settings, errors } = workbench.state;
  const count = workbench.chosen.length;

  const text = (key: 'duration' | 'delay' | 'label', placeholder: string, title?: string) => (
    <input
      type="text"
      spellcheck={false}
      placeholder={placeholder}
      title={title}
      value={options[key]}
      onInput={event => workbench.setOptions({ [key]: event.currentTarget.value })}
    />
  );
  const choice = (
    key: 'retries' | 'memory' | `${'host' | 'device' | 'python'}_tracer_level`,
    names: string[]
  ) => (
    <select
      value={options[key]}
      onChange={event => workbench.setOptions({ [key]: Number(event.currentTarget.value) })}
    >
      {names.map((name, value) => (
        <option key={name} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
  const submit = (event: Event) => {
    event.preventDefault();
    if (!workbench.busy) {
      void workbench.start();
    }
  };

  return (
    <Section title="Capture">
      <form class="jprof-form" onSubmit={submit}>
        <div class="jprof-fields jprof-fields-main">
          <Field name="Duration">
            {text(
              'duration',
              '2s',
              `Such as 500ms or 2s${settings ? `; at most ${settings.max_duration_s} s` : ''}`
            )}
          </Field>
          <Field name="Label">{text('label', 'optional')}</Field>
        </div>
        <details class="jprof-disclosure">
          <summary>
            <Icon name="chevron" />
            Options
          </summary>
          <div class="jprof-fields">
            <Field name="Delay">{text('delay', '0s', 'How long to wait before recording')}</Field>
            <Field name="Retries">{choice('retries', ['0', '1', '2', '3', '4', '5'])}</Field>
            <Field name="Host tracer">
              {choice('host_tracer_level', ['Off', 'Critical', 'Info', 'Verbose'])}
            </Field>
            <Field name="Device tracer">{choice('device_tracer_level', ['Off', 'On'])}</Field>
            <Field name="Python tracer">{choice('python_tracer_level', ['Off', 'On'])}</Field>
            <Field name="Memory">{choice('memory', ['Off', 'On'])}</Field>
          </div>
        </details>
        {/* Not `disabled`, which would drop the keyboard's focus. */}
        <button class="jprof-button jprof-primary" aria-disabled={workbench.busy || !count}>
          {count ? `Capture ${counted(count, 'host')}` : 'Capture'}
        </button>
      </form>
      <Notice>{errors.capture}</Notice>
      {workbench.running.map(capture => (
        <Progress key={capture.id} workbench={workbench} capture={capture} />
      ))}
    </Section>
  );
}

function Progress({ workbench, capture }: { workbench: Workbench; capture: Capture }) {
  const percent = Math.round((capture.progress ?? 0) * 100);
  return (
    <div class="jprof-progress" role="group" aria-label="Running capture">
      <div class="jprof-row">
        <strong role="status">{describeStatus(capture.phase ?? 'connecting').text}…</strong>
        <span class="jprof-grow jprof-line jprof-detail">{capture.label}</span>
        <span class="jprof-detail">{percent}%</span>
      </div>
      <div class="jprof-bar" role="progressbar" aria-label="Recorded" aria-valuenow={percent}>
        <div style={{ width: `${percent}%` }} />
      </div>
      <HostResults hosts={capture.hosts} />
      <div class="jprof-row">
        <button
          class="jprof-button jprof-grow"
          title="Stop now, and keep what was recorded"
          onClick={() => workbench.stop(capture.id)}
        >
          Stop
        </button>
        <button
          class="jprof-button jprof-grow"
          title="Stop now, and keep nothing"
          onClick={() => workbench.cancel(capture.id)}
        >
          Discard
        </button>
      </div>
    </div>
  );
}
