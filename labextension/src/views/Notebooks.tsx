import type { Notebook, Notebooks } from '../state/notebooks';
import { Notice, Section } from './controls';
import './notebooks.css';

const STATES = new Map([
  ['busy', 'Running a cell'],
  ['idle', 'No cell is running'],
  ['dead', 'Its kernel has died']
]);

export function NotebookList({ notebooks }: { notebooks: Notebooks }) {
  const { list, workbench } = notebooks;
  const { errors } = workbench.state;

  return (
    <Section title="Notebooks">
      {/* When the server is down, Hosts says so too. */}
      <Notice>{notebooks.error !== errors.hostList && notebooks.error}</Notice>
      {list?.length === 0 && <p class="jprof-hint">No notebook is running.</p>}
      <ul class="jprof-list jprof-scrolls">
        {list?.map(notebook => (
          <Row key={notebook.id} notebooks={notebooks} notebook={notebook} />
        ))}
      </ul>
      <Notice>{errors.notebooks}</Notice>
    </Section>
  );
}

function Row({ notebooks, notebook }: { notebooks: Notebooks; notebook: Notebook }) {
  const { workbench } = notebooks;
  const state = notebooks.reaching === notebook.id ? 'Reaching its kernel…' : STATES.get(notebook.state);
  return (
    <li class="jprof-notebook" data-state={notebook.state}>
      <span class="jprof-grow" title={notebook.path}>
        <span class="jprof-line">{notebook.name}</span>
        <span class="jprof-line jprof-detail jprof-kernel-state">{state ?? 'Starting'}</span>
      </span>
      <button
        class={`jprof-button ${notebook.state === 'busy' && !notebook.message ? 'jprof-primary' : ''}`}
        title="Trace this notebook's kernel, with the options under Capture"
        aria-label={`Profile ${notebook.name}`}
        aria-disabled={workbench.busy}
        onClick={() => notebooks.capture(notebook.id)}
      >
        Profile
      </button>
      {notebook.message && notebook.message !== workbench.state.errors.notebooks && (
        <p class="jprof-message">{notebook.message}</p>
      )}
    </li>
  );
}
