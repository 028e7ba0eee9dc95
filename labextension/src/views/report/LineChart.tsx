import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { timeTicks, valueTicks } from './units';

export interface Line {
  x: number[];
  y: number[];
  /** Until when the last value holds. */
  end: number;
  stressed: boolean;
}

export interface Point {
  line: number;
  index: number;
}

interface Props {
  label: string;
  lines: Line[];

  formatY: (value: number) => string;
  /** A level that holds until the next point, drawn as an area. */
  level?: boolean;
  marked?: Point;
  describe: (point: Point) => [value: string, detail: string];
  onPick: (point: Point) => void;
}

const HEIGHT = 176;
const [LEFT, RIGHT, TOP, BOTTOM] = [58, 20, 8, HEIGHT - 22];
const TICK_SPACING = 110;
const MOST_DOTS = 60;

/** Values over the run's time. It is SVG, so that it follows the theme and prints sharply. */
export function LineChart({ label, lines, formatY, level, marked, describe, onPick }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [hover, setHover] = useState<Point & { lines: Line[] }>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);

  const { xTicks, yTicks, xOf, yOf, paths } = useMemo(() => {
    const start = Math.min(...lines.map(line => line.x[0]));
    const end = Math.max(...lines.map(line => line.end));
    const xTicks = timeTicks(start, end, Math.max(2, width / TICK_SPACING));
    const yTicks = valueTicks(Math.max(...lines.map(line => Math.max(...line.y))) * 1.04, 4);
    const xOf = (ms: number) => LEFT + ((ms - start) / (end - start || 1)) * (width - LEFT - RIGHT);
    const yOf = (value: number) => BOTTOM - (Math.max(0, value) / yTicks.at(-1)!) * (BOTTOM - TOP);
    const paths = lines.map(({ x, y, end, stressed }) => {
      const dotted = !level && x.length * (stressed ? 1 : lines.length) <= MOST_DOTS;
      const points = x.map((ms, at) => [xOf(ms).toFixed(1), yOf(y[at]).toFixed(1)]);
      return {
        line:
          points.map(([x, y], at) => (!at ? `M${x} ${y}` : level ? `H${x}V${y}` : `L${x} ${y}`)).join('') +
          `H${xOf(end)}`,
        dots: dotted ? points.map(([x, y]) => `M${x} ${y}h0`).join('') : ''
      };
    });
    return { xTicks, yTicks, xOf, yOf, paths };
  }, [lines, width, level]);

  const placeOf = ({ line, index }: Point) => ({
    cx: xOf(lines[line].x[index]),
    cy: yOf(lines[line].y[index])
  });

  const nearest = (event: MouseEvent) => {
    const box = frame.current!.getBoundingClientRect();
    let best = { line: 0, index: 0, lines, distance: Infinity };
    lines.forEach(({ x, y }, line) =>
      x.forEach((ms, index) => {
        const distance = Math.hypot(
          xOf(ms) - event.clientX + box.left,
          (yOf(y[index]) - event.clientY + box.top) / 3
        );
        best = distance < best.distance ? { line, index, lines, distance } : best;
      })
    );
    return best;
  };
  const point = hover?.lines === lines ? hover : undefined;
  const order = [...lines.keys()].sort((a, b) => Number(lines[a].stressed) - Number(lines[b].stressed));

  return (
    <div
      class="jprof-chart"
      ref={frame}
      style={{ height: HEIGHT }}
      onPointerMove={event => setHover(nearest(event))}
      onPointerLeave={() => setHover(undefined)}
      onClick={event => onPick(nearest(event))}
    >
      {width > 0 && (
        <svg width={width} height={HEIGHT} role="img" aria-label={label}>
          {yTicks.map(value => (
            <g key={value} transform={`translate(0 ${Math.round(yOf(value)) + 0.5})`}>
              <line x1={LEFT} x2={width - RIGHT} class={value ? 'jprof-grid' : 'jprof-axis'} />
              <text x={LEFT - 8} dy="0.32em" text-anchor="end">
                {value ? formatY(value) : '0'}
              </text>
            </g>
          ))}
          {xTicks.map(({ ms, label }) => (
            <g key={ms} transform={`translate(${Math.round(xOf(ms)) + 0.5} ${BOTTOM})`}>
              <line y2={4} class="jprof-axis" />
              <text y={17} text-anchor="middle">
                {label}
              </text>
            </g>
          ))}
          {order.map(at => (
            <g key={at} class="jprof-series" data-stressed={lines[at].stressed || at === point?.line}>
              {level && <path class="jprof-area" d={`${paths[at].line}V${BOTTOM}H${xOf(lines[at].x[0])}z`} />}
              <path d={paths[at].line} />
              <path class="jprof-dots" d={paths[at].dots} />
            </g>
          ))}
          {[marked, point].map(at => at && <circle class="jprof-mark" r={4} {...placeOf(at)} />)}
        </svg>
      )}
      {point && <Tip lines={describe(point)} {...placeOf(point)} flipped={placeOf(point).cx > width / 2} />}
    </div>
  );
}

function Tip(props: { lines: [string, string]; cx: number; cy: number; flipped: boolean }) {
  const { lines, cx, cy, flipped } = props;
  return (
    <div class="jprof-chart-tip" data-flipped={flipped} style={{ left: cx, top: cy }}>
      <strong>{lines[0]}</strong>
      <span class="jprof-detail jprof-line">{lines[1]}</span>
    </div>
  );
}
