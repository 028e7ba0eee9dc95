import { useState } from 'preact/hooks';

import type { Workbench } from '../state/workbench';
import { Icon, IconButton, Notice, Section } from './controls';
import { HostList, RemoveButton } from './HostList';

/** `brief` folds the help away, which leaves room for the capture of a notebook. */
export function Hosts({ workbench, brief }: { workbench: Workbench; brief: boolean }) {
  const { hosts, errors } = workbench.state;
  const { capturable } = workbench;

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
            {host.entry && <RemoveButton workbench={workbench} entry={host.entry} name={host.name} />}
          </Notice>
        ))}
      {hosts && !capturable.length && <FirstHost brief={brief} />}
      <HostList workbench={workbench} />
      <AddHosts workbench={workbench} />
      <Notice>{errors.hosts}</Notice>
    </Section>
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
        placeholder="host, k8s://, slurm://"
        title="One or more of host, host:port, name=host:port, gpu[01-04], k8s://NAMESPACE/SELECTOR or slurm://JOB"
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
        For a cluster, add <code>k8s://NAMESPACE/SELECTOR</code>, <code>slurm://JOB</code> or{' '}
        <code>gpu[01-04]</code>.
      </p>
      <p>
        No job at hand? Run <code>jupyter-profiler demo</code>.
      </p>
    </div>
  );
}
