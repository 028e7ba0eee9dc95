import type { Ref } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';

import type { TimelineModel } from './model';
import { Search } from './search';
import { lengthText, spanOf } from './time';

const TYPING_PAUSE_MS = 350;
/** Strokes on a 16 by 16 grid. */
const TOOLS = {
  'Previous match': 'M4 10l4-4 4 4',
  'Next match': 'M4 6l4 4 4-4',
  'Zoom out': 'M3.5 8h9',
  'Zoom in': 'M3.5 8h9M8 3.5v9',
  'Show the whole run': 'M2 3.5v9M14 3.5v9M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2',
  'Zoom to the selection': 'M2.5 6V3.5H5M11 3.5h2.5V6M13.5 10v2.5H11M5 12.5H2.5V10M6.5 8h3',
  'Close the details': 'M4 4l8 8M12 4l-8 8'
};

export function Tool(props: { name: keyof typeof TOOLS; keys: string; onClick: () => unknown }) {
  const { name, keys, onClick } = props;
  return (
    <button
      type="button"
      class="jprof-icon-button"
      title={`${name} (${keys})`}
      aria-label={name}
      onClick={onClick}
    >
      <svg class="jprof-icon" viewBox="0 0 16 16" aria-hidden="true">
        <path d={TOOLS[name]} />
      </svg>
    </button>
  );
}

export function Toolbar({ model, field }: { model: TimelineModel; field: Ref<HTMLInputElement> }) {
  const search = useMemo(() => new Search(model), [model]);
  const [text, setText] = useState('');
  const [typing, setTyping] = useState(false);
  const step = (direction: 1 | -1) => {
    setTyping(false);
    void search.step(direction);
  };
  const type = (value: string) => {
    setText(value);
    setTyping(true);
    search.setText(value);
  };
  useEffect(() => {
    const timer = typing ? setTimeout(() => step(1), TYPING_PAUSE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [text, typing]);
  useEffect(() => () => search.stop(), [search]);

  const key = (event: KeyboardEvent) => {
    if (event.key === 'Enter' || event.key === 'Escape') {
      event.preventDefault();
      event.stopPropagation();
      return event.key === 'Enter' ? step(event.shiftKey ? -1 : 1) : type('');
    }
  };
  return (
    <div class="jprof-timeline-toolbar">
      <input
        ref={field}
        type="text"
        role="searchbox"
        aria-label="Search events"
        placeholder="Search events"
        maxLength={200}
        spellcheck={false}
        value={text}
        onInput={event => type(event.currentTarget.value)}
        onKeyDown={key}
      />
      <Tool name="Previous match" keys="Shift+Enter" onClick={() => step(-1)} />
      <Tool name="Next match" keys="Enter" onClick={() => step(1)} />
      <span class="jprof-detail jprof-line jprof-grow" role="status">
        {search.status}
      </span>
      <span class="jprof-detail jprof-timeline-span">
        {lengthText(spanOf(model.range))} of {lengthText(model.outline!.end)}
      </span>
      <Tool name="Zoom out" keys="S" onClick={() => model.zoom(2)} />
      <Tool name="Zoom in" keys="W" onClick={() => model.zoom(1 / 2)} />
      <Tool name="Show the whole run" keys="0" onClick={() => model.showAll()} />
    </div>
  );
}
