import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { Notice } from '../controls';
import { messageOf } from './loader';
import type { TimelineModel } from './model';
import { type Host, hostOf, type Picked, type Range } from './source';
import { instantText, lengthText, spanOf } from './time';
import { Tool } from './Toolbar';

/** The selected event's attributes, or the selected range's op totals. */
export function Details({ model }: { model: TimelineModel }) {
  const { selection } = model;
  if (!selection) {
    return null;
  }
  return 'event' in selection ? (
    <EventDetails model={model} event={selection.event} />
  ) : (
    <RangeTotals model={model} {...selection} />
  );
}

function useAnswer<T>(
  ask: (signal: AbortSignal) => Promise<T>,
  subject: object
): { value?: T; error?: string } {
  const [answer, setAnswer] = useState<{ subject: object; value?: T; error?: string } | null>(null);
  useEffect(() => {
    const asking = new AbortController();
    ask(asking.signal)
      .then(
        value => ({ value }),
        error => ({ error: messageOf(error) })
      )
      .then(outcome => asking.signal.aborted || setAnswer({ subject, ...outcome }));
    return () => asking.abort();
  }, [subject]);
  return answer?.subject === subject ? answer : {};
}

function Panel(props: { model: TimelineModel; title: string; detail: string; children: ComponentChildren }) {
  return (
    <section class="jprof-timeline-details" aria-label="Selection">
      <header class="jprof-row">
        <strong class="jprof-line" title={props.title}>
          {props.title}
        </strong>
        <span class="jprof-detail jprof-line jprof-grow">{props.detail}</span>
        <Tool name="Zoom to the selection" keys="F" onClick={() => props.model.showSelection()} />
        <Tool name="Close the details" keys="Esc" onClick={() => props.model.select(null)} />
      </header>
      <div tabIndex={0}>{props.children}</div>
    </section>
  );
}

function EventDetails({ model, event }: { model: TimelineModel; event: Picked }) {
  const { value, error } = useAnswer(signal => model.source.event(event, signal), event);
  const host = model.outline!.hosts.find(({ id }) => id === hostOf(event.row));
  const facts = [
    ['Duration', lengthText(event.length)],
    ['Start', instantText(event.start, event.length / 100)]
  ];
  if (value) {
    facts.push(['Self time', lengthText(value.self)], ['Category', value.category], ['Thread', value.thread]);
    facts.push(...value.attributes, ...(value.name.length > 60 ? [['Full name', value.name]] : []));
  }
  return (
    <Panel model={model} title={event.name} detail={`on ${host?.name}`}>
      <dl>
        {facts.map(([key, text]) => (
          <div class={text.length > 60 ? 'jprof-timeline-long' : undefined}>
            <dt>{key}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
      {value === null && <p class="jprof-hint">A saved timeline keeps no attributes.</p>}
      <Notice>{error}</Notice>
    </Panel>
  );
}

function RangeTotals({ model, range, hosts }: { model: TimelineModel; range: Range; hosts: Host[] }) {
  const ids = hosts.map(host => host.id);
  const { value, error } = useAnswer(signal => model.source.totals(ids, range, signal), range);
  const where = hosts.length > 3 ? `${hosts.length} hosts` : hosts.map(host => host.name).join(', ');
  const longest = value?.ops[0]?.total || 1;
  return (
    <Panel model={model} title={`Ops in ${lengthText(spanOf(range))}`} detail={`on ${where}`}>
      <Notice>{error}</Notice>
      {!value && !error && <p class="jprof-hint">Adding up…</p>}
      {value?.ops.length === 0 && <p class="jprof-hint">No op ran in this range.</p>}
      {!!value?.ops.length && (
        <table>
          <thead>
            <tr>
              <th>Op</th>
              <th>Count</th>
              <th>Time in range</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {value.ops.map(op => (
              <tr>
                <td title={op.name}>{op.name}</td>
                <td>{op.count.toLocaleString()}</td>
                <td>{lengthText(op.total)}</td>
                <td>
                  <div class="jprof-timeline-bar" style={{ width: `${(100 * op.total) / longest}%` }} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {!!value?.more && <p class="jprof-hint">and {value.more.toLocaleString()} shorter ones</p>}
    </Panel>
  );
}
