import { useState } from 'preact/hooks';

import type { Host } from '../state/backend';
import type { Workbench } from '../state/workbench';
import { Icon, IconButton, Notice, Section, Status } from './controls';

/** `brief` folds the help away, which leaves room for the capture of a notebook. */
export function Hosts({ workbench, brief }: { workbench: Workbench; brief: boolean }) {
  const { hosts, errors } = workbench.state;
  const { capturable } = workbench;
  const chosen = new Set(workbench.chosen);
  const check = (name: string, checked: boolean) => {
    const names = checked ? [...chosen, name] : [...chosen].filter(other => other !== name);
    workbench.select(names.length === capturable.length ? null : names);
  };
  const all = chosen.size === capturable.length;

  return (
    <Section
      title="Hosts"
      tools={<IconButton icon="refresh" label="Refresh" onClick={() => workbench.refresh()} />}
    >
      <Notice>{errors.hostList}</Notice>
      {!hosts && !errors.hostList && <p class="jprof-hint">Looking for hosts…</p>}
      {hosts
        ?.filter(host => !host.address)
        .map(host => (
          <Notice key={host.name}>
            {host.message}
            {host.entry && <RemoveButton workbench={workbench} host={host} />}
          </Notice>
        ))}
      {hosts && !capturable.length && <FirstHost brief={brief} />}
      {capturable.length > 1 && (
        <label class="jprof-all-hosts">
          <input
            type="checkbox"
            checked={all}
            indeterminate={!all && chosen.size > 0}
            onChange={() => workbench.select(all ? [] : null)}
          />
          <span class="jprof-grow">All hosts</span>
          <span class="jprof-detail">
            {capturable.filter(host => host.status === 'ok').length} of {capturable.length} reachable
          </span>
        </label>
      )}
      <ul class="jprof-list jprof-scrolls">
        {capturable.map(host => (
          <li key={host.name} class="jprof-host">
            <label title={`${host.name}\n${host.address}\nSource: ${host.source}`}>
              <input
                type="checkbox"
                aria-label={host.name}
                checked={chosen.has(host.name)}
                onChange={event => check(host.name, event.currentTarget.checked)}
              />
              <span class="jprof-grow">
                <span class="jprof-line">{host.name}</span>
                <span class="jprof-row">
                  <Status status={host.status === 'ok' ? 'reachable' : host.status} />
                  {host.address !== host.name && (
                    <span class="jprof-line jprof-detail">· {host.address}</span>
                  )}
                </span>
              </span>
            </label>
            {host.entry && <RemoveButton workbench={workbench} host={host} />}
            {host.status !== 'ok' && <p class="jprof-message">{host.message}</p>}
          </li>
        ))}
      </ul>
      <AddHosts workbench={workbench} />
      <Notice>{errors.hosts}</Notice>
    </Section>
  );
}

function RemoveButton({ workbench, host }: { workbench: Workbench; host: Host }) {
  return (
    <IconButton
      icon="close"
      label={`Remove ${host.name}`}
      onClick={() => workbench.removeHost(host.entry!)}
    />
  );
}

function AddHosts({ workbench }: { workbench: Workbench }) {
  const [text, setText] = useState('');
  const [adding, setAdding] = useState(false);
  const submit = async (event: Event) => {
    event.preventDefault();
    if (!text.trim() || adding) {
      return;
    }
    setAdding(true);
    if (await workbench.addHosts(text)) {
      // Keep whatever was typed while the new hosts were being probed.
      setText(current => (current === text ? '' : current));
    }
    setAdding(false);
  };
  return (
    <form class="jprof-row" onSubmit={submit}>
      <input
        type="text"
        class="jprof-grow"
        aria-label="Hosts to add"
        placeholder="host:port"
        title="One or more of host, host:port or name=host:port"
        spellcheck={false}
        value={text}
        onInput={event => setText(event.currentTarget.value)}
      />
      <button class="jprof-button" aria-disabled={adding || !text.trim()}>
        {adding ? 'Adding…' : 'Add'}
      </button>
    </form>
  );
}

function FirstHost({ brief }: { brief: boolean }) {
  return (
    <div class="jprof-first-host">
      <p>
        <strong>No hosts yet.</strong> A running notebook needs none, nor does a script that you start with:
      </p>
      <pre>jupyter-profiler run train.py</pre>
      <details class="jprof-disclosure" open={!brief}>
        <summary>
          <Icon name="chevron" />
          Any other job
        </summary>
        <OtherJobs />
      </details>
    </div>
  );
}

function OtherJobs() {
  return (
    <div>
      <p>Open a profiler port in it:</p>
      <span class="jprof-detail">TensorFlow</span>
      <pre>
        tf.profiler.
        <wbr />
        experimental.
        <wbr />
        server.
        <wbr />
        start(6009)
      </pre>
      <span class="jprof-detail">JAX</span>
      <pre>
        jax.profiler.
        <wbr />
        start_server(6009)
      </pre>
      <p>
        Then add <code>localhost:6009</code> below. Workers in <code>TF_CONFIG</code> or{' '}
        <code>CLUSTER_SPEC</code> are listed by themselves.
      </p>
      <p>
        No job at hand? Run <code>jupyter-profiler demo</code>.
      </p>
    </div>
  );
}
