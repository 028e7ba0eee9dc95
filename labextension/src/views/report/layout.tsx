import type { ComponentChildren } from 'preact';

import { Icon } from '../controls';
import type { Tone } from '../format';

export function Block(props: {
  title: string;
  detail?: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="jprof-block" aria-label={props.title}>
      <header>
        <h3>{props.title}</h3>
        <span class="jprof-detail jprof-grow">{props.detail}</span>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

export function Headline({ tone, children }: { tone: Tone; children: string }) {
  return (
    <p class="jprof-headline">
      <Icon name={tone} />
      <span>{children}</span>
    </p>
  );
}

export interface Figure {
  label: string;
  value: string;
}

/** Not a `dl`, to which Lab gives a layout of its own inside an output. */
export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <div class="jprof-figures">
      {figures.map(({ label, value }) => (
        <div key={label}>
          <p class="jprof-detail">{label}</p>
          <p class="jprof-figure">{value}</p>
        </div>
      ))}
    </div>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  return notes.length ? (
    <Block title="Notes">
      <ul class="jprof-notes">
        {notes.map((note, index) => (
          <li key={index}>{note}</li>
        ))}
      </ul>
    </Block>
  ) : null;
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="jprof-empty">{children}</p>;
}

export function Search(props: { label: string; value: string; onInput: (text: string) => void }) {
  return (
    <input
      type="text"
      class="jprof-search"
      aria-label={props.label}
      placeholder={props.label}
      spellcheck={false}
      value={props.value}
      onInput={event => props.onInput(event.currentTarget.value)}
    />
  );
}

/** Whether a text holds every word of the query, in any case. */
export function matcher(query: string): (text: string) => boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return text => words.every(word => text.toLowerCase().includes(word));
}
