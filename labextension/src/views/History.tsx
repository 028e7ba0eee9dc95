import { useEffect, useRef, useState } from 'preact/hooks';

import type { Capture } from '../state/backend';
import type { Workbench } from '../state/workbench';
import { Icon, IconButton, Notice, Section, Status } from './controls';
import { countTraced, formatDuration, formatTime, titleOf } from './format';
import { HostResults } from './HostResults';

const PAGE = 20;
const NO_BREAK_SPACE = '\u00a0';

export interface HistoryProps {
  workbench: Workbench;
  /** Absent where there is no Lab to open a tab in. */
  openTensorBoard?: (capture: Capture) => void;
}

export function History(props: HistoryProps) {
  const { captures, settings, errors } = props.workbench.state;
  const [shown, setShown] = useState(PAGE);
  const list = useRef<HTMLUListElement>(null);
  const past = captures?.filter(({ status }) => status !== 'running' && status !== 'cancelled');
  // A lost server fails both lists alike; saying it once is enough.
  const listError = errors.captureList !== errors.hostList && errors.captureList;

  return (
    <Section title="History">
      {settings && (
        <p class="jprof-detail jprof-logdir" title={`Log dir: ${settings.logdir}`}>
          <bdi>{settings.logdir}</bdi>
        </p>
      )}
      <Notice>{listError}</Notice>
      <Notice>{errors.history}</Notice>
      {!past && !errors.captureList && <p class="jprof-hint">Reading the log dir…</p>}
      {past?.length === 0 && <p class="jprof-hint">No captures yet.</p>}
      <ul class="jprof-list jprof-runs" ref={list} tabIndex={-1}>
        {past?.slice(0, shown).map((capture, index) => (
          <Run
            key={capture.id}
            {...props}
            capture={capture}
            newest={!index}
            onGone={() => list.current?.focus()}
          />
        ))}
      </ul>
      {past && past.length > shown && (
        <button class="jprof-button" onClick={() => setShown(shown + PAGE)}>
          Show more ({past.length - shown} older)
        </button>
      )}
    </Section>
  );
}

function Run(props: HistoryProps & { capture: Capture; newest: boolean; onGone: () => void }) {
  const { workbench, capture, openTensorBoard } = props;
  const [toggled, setToggled] = useState<boolean>();
  const [confirming, setConfirming] = useState(false);
  const head = useRef<HTMLButtonElement>(null);
  const open = toggled ?? props.newest;
  const facts = [
    capture.label && formatTime(capture.started),
    countTraced(capture),
    capture.duration_ms ? formatDuration(capture.duration_ms) : ''
  ];

  const download = () =>
    workbench.attempt('history', async () => save(await workbench.backend.archive(capture.id), capture.id));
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
        <span class="jprof-line">{titleOf(capture)}</span>
        <Status status={capture.status} />
        <span class="jprof-detail">
          {facts
            .filter(Boolean)
            .map(fact => fact.replaceAll(' ', NO_BREAK_SPACE))
            .join(' · ')}
        </span>
      </button>
      {open && (
        <div class="jprof-run-body">
          {capture.error && <p class="jprof-notice jprof-notice-bad">{capture.error}</p>}
          <HostResults hosts={capture.hosts} />
          {confirming ? (
            <ConfirmDelete hasFiles={!!capture.path} onAnswer={answer} />
          ) : (
            <div class="jprof-row jprof-actions">
              {capture.path && openTensorBoard && (
                <button class="jprof-button" onClick={() => openTensorBoard(capture)}>
                  Open in TensorBoard
                </button>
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

function save(archive: Blob, id: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(archive);
  link.download = `${id.replaceAll('/', '_')}.zip`;
  link.click();
  // The browser reads the blob after the click returns.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
