import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { describeStatus, type Tone } from './format';
import { formatCount } from './report/units';

/** Strokes on a 16 by 16 grid. */
const ICONS = {
  refresh: 'M13 8a5 5 0 1 1-1.6-3.7M12.5 1.8v3.2H9.3',
  close: 'M4 4l8 8M12 4l-8 8',
  chevron: 'M6 4l4 4-4 4',
  download: 'M8 2.5v7.5M5 7.2l3 3 3-3M3 13h10',
  trash: 'M3 4.5h10M6.2 4.5v-2h3.6v2M4.5 4.5l.5 9h6l.5-9',
  pin: 'M5.5 2.5h5M6.5 2.5v4l-2.5 3h8l-2.5-3v-4M8 9.5v4.5',
  board: 'M9.5 2.5h4v4M13.5 2.5l-6 6M11.5 9.5v4h-9v-9h4',
  good: 'M3.5 8.5l3 3 6-7',
  warning: 'M8 2.5l6 10.5H2zM8 6.8v2.4M8 11.2v.1',
  bad: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM6 6l4 4M10 6l-4 4',
  active: 'M13 8a5 5 0 1 1-5-5',
  muted: 'M4 8h8'
};
type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`jprof-icon jprof-icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

/** Shows a spinner, and ignores clicks, until a slow action ends. */
export function IconButton(props: { icon: IconName; label: string; onClick: () => unknown }) {
  const [working, setWorking] = useState(false);
  const click = async () => {
    setWorking(true);
    await props.onClick();
    setWorking(false);
  };
  return (
    <button
      type="button"
      class="jprof-icon-button"
      title={props.label}
      aria-label={props.label}
      aria-busy={working}
      onClick={working ? undefined : click}
    >
      <Icon name={working ? 'active' : props.icon} />
    </button>
  );
}

/** Each tone has its own shape and a word, so colour is never the only sign. */
export function Status({ status, text }: { status: string; text?: string }) {
  const described = describeStatus(status);
  return (
    <span class="jprof-status">
      <Icon name={described.tone} />
      {text ?? described.text}
    </span>
  );
}

export function Notice({ tone = 'bad', children }: { tone?: Tone; children: ComponentChildren }) {
  return children ? (
    <p class={`jprof-notice jprof-notice-${tone}`} role="alert">
      {children}
    </p>
  ) : null;
}

export function Field({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <label class="jprof-field">
      <span class="jprof-detail">{name}</span>
      {children}
    </label>
  );
}

/** The last row of a list that was cut. */
export function More({ count, rest }: { count: number; rest: string }) {
  return count > 0 ? (
    <li class="jprof-detail jprof-more">
      {formatCount(count)} {rest}
    </li>
  ) : null;
}

export function Section(props: { title: string; tools?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="jprof-section" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}
