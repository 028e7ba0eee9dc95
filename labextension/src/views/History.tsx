import { useEffect, useRef, useState } from 'preact/hooks';

import type { Capture, RunName } from '../state/backend';
import type { Workbench } from '../state/workbench';
import { Icon, IconButton, Notice, Section, Status } from './controls';
import { countTraced, formatDuration, formatTime, titleOf } from './format';
import { HostResults } from './HostResults';
import { RunVerdict } from './RunVerdict';
import { save } from './save';

const PAGE = 20;
const NO_BREAK_SPACE = '\u00a0';

export interface HistoryProps {
  workbench: Workbench;
  /** Absent where there is no Lab to open a tab in. */
  tabs?: {
    /** One run opens its report; two, their comparison, with the base first. */
    openRuns(...runs: RunName[]): void;
    openTensorBoard(capture: Capture): void;
  };
}

export function History(props: HistoryProps) {
  const { captures, settings, errors } = props.workbench.state;
  const [shown, setShown] = useState(PAGE);
  const [picking, setPicking] = useState<{ first?: Capture }>();
  const list = useRef<HTMLUListElement>(null);
  const past = captures?.filter(isPast);
  const newest = past?.find(capture => !capture.metadata?.watch);
  // A lost server fails both lists alike; saying it once is enough.
  const listError = errors.captureList !== errors.hostList && errors.captureList;
  const comparable = past?.filter(capture => capture.path) ?? [];
  const listed = picking ? comparable : past;

  const pick = (capture: Capture) => {
    const first = picking?.first;
    if (first && first.id !== capture.id) {
      const [newer, older] = comparable.filter(({ id }) => id === first.id || id === capture.id);
      props.tabs?.openRuns(older ?? first, newer);
      setPicking(undefined);
    } else {
      setPicking({ first: first ? undefined : capture });
    }
  };
  const compare = props.tabs && (picking || comparable.length > 1) && (
    <button class="jprof-button" onClick={() => setPicking(picking ? undefined : {})}>
      {picking ? 'Cancel' : 'Compare'}
    </button>
  );

  return (
    <Section title="History" tools={compare}>
      {settings && (
        <p class="jprof-detail jprof-logdir" title={`Log dir: ${settings.logdir}`}>
          <bdi>{settings.logdir}</bdi>
        </p>
      )}
      <Notice>{listError}</Notice>
      <Notice>{errors.history}</Notice>
      {!past && !errors.captureList && <p class="jprof-hint">Reading the log dir…</p>}
      {past?.length === 0 && <p class="jprof-hint">No captures yet.</p>}
      {picking && <p class="jprof-hint">Pick two runs. The older one is the base.</p>}
      <ul class="jprof-list jprof-runs" ref={list} tabIndex={-1}>
        {listed?.slice(0, shown).map(capture =>
          picking ? (
            <li key={capture.id}>
              <label class="jprof-run-head" title={capture.id}>
                <input
                  type="checkbox"
                  checked={capture.id === picking.first?.id}
                  onChange={() => pick(capture)}
                />
                <RunTitle capture={capture} />
              </label>
            </li>
          ) : (
            <Run
              key={capture.id}
              {...props}
              capture={capture}
              newest={capture === newest}
              onGone={() => list.current?.focus()}
            />
          )
        )}
      </ul>
      {listed && listed.length > shown && (
        <button class="jprof-button" onClick={() => setShown(shown + PAGE)}>
          Show more ({listed.length - shown} older)
        </button>
      )}
    </Section>
  );
}

/** A window that the watch skipped is on its chart instead. */
function isPast({ status, path, metadata }: Capture): boolean {
  return status !== 'running' && status !== 'cancelled' && !(metadata?.watch && !path);
}

function Run(props: HistoryProps & { capture: Capture; newest: boolean; onGone: () => void }) {
  const { workbench, capture, tabs } = props;
  const [toggled, setToggled] = useState<boolean>();
  const [confirming, setConfirming] = useState(false);
  const head = useRef<HTMLButtonElement>(null);
  const open = toggled ?? props.newest;
  const openReport = tabs && (() => tabs.openRuns(capture));

  const download = () =>
    workbench.attempt('history', async () =>
      save(await workbench.backend.archive(capture.id), `${capture.id}.zip`)
    );
  const answer = async (confirmed: boolean) => {
    setConfirming(false);
    head.current?.focus();
    if (confirmed && (await workbench.delete(capture.id))) {
      props.onGone();
    }
  };

  return (
    <li class="jprof-run">
      <button
        class="jprof-run-head"
        ref={head}
        aria-expanded={open}
        title={capture.id}
        onClick={() => setToggled(!open)}
      >
        <Icon name="chevron" />
        <RunTitle capture={capture} />
      </button>
      {open && (
        <div class="jprof-run-body">
          {capture.error && <p class="jprof-notice jprof-notice-bad">{capture.error}</p>}
          {capture.metadata?.pinned && <p class="jprof-detail">Pinned: {capture.metadata.pinned}</p>}
          {capture.path && <RunVerdict workbench={workbench} id={capture.id} onClick={openReport} />}
          <HostResults hosts={capture.hosts} />
          {confirming ? (
            <ConfirmDelete hasFiles={!!capture.path} onAnswer={answer} />
          ) : (
            <div class="jprof-row jprof-actions">
              {capture.path && tabs && (
                <>
                  <button class="jprof-button" onClick={openReport}>
                    Open report
                  </button>
                  <IconButton
                    icon="board"
                    label="Open in TensorBoard"
                    onClick={() => tabs.openTensorBoard(capture)}
                  />
                </>
              )}
              {capture.path && <IconButton icon="download" label="Download" onClick={download} />}
              <IconButton icon="trash" label="Delete" onClick={() => setConfirming(true)} />
            </div>
          )}
        </div>
      )}
    </li>
  );
}

function RunTitle({ capture }: { capture: Capture }) {
  const facts = [
    capture.label && formatTime(capture.started),
    countTraced(capture),
    capture.duration_ms ? formatDuration(capture.duration_ms) : ''
  ];
  return (
    <>
      <span class="jprof-line">{titleOf(capture)}</span>
      <span class="jprof-row">
        {capture.metadata?.pinned && (
          <span class="jprof-status" title={capture.metadata.pinned}>
            <Icon name="pin" />
            Pinned
          </span>
        )}
        <Status status={capture.status} />
      </span>
      <span class="jprof-detail">
        {facts
          .filter(Boolean)
          .map(fact => fact.replaceAll(' ', NO_BREAK_SPACE))
          .join(' · ')}
      </span>
    </>
  );
}

function ConfirmDelete({
  hasFiles,
  onAnswer
}: {
  hasFiles: boolean;
  onAnswer: (confirmed: boolean) => void;
}) {
  const keep = useRef<HTMLButtonElement>(null);
  useEffect(() => keep.current?.focus(), []);
  const question = hasFiles
    ? 'Delete this run and its traces for good?'
    : 'Remove this capture from the list?';
  return (
    <div
      class="jprof-confirm"
      role="alertdialog"
      aria-label={question}
      onKeyDown={event => event.key === 'Escape' && onAnswer(false)}
    >
      <p>{question}</p>
      <div class="jprof-row">
        <button class="jprof-button jprof-grow" ref={keep} onClick={() => onAnswer(false)}>
          Keep
        </button>
        <button class="jprof-button jprof-grow jprof-danger" onClick={() => onAnswer(true)}>
          Delete
        </button>
      </div>
    </div>
  );
}
