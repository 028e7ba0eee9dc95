const round = (value: number) => (Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

export const formatCount = (count: number): string => count.toLocaleString('en-US');

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Three digits, in the unit that suits them. */
export function formatMs(ms: number): string {
  const size = Math.abs(Number(ms.toPrecision(3)));
  if (!size) {
    return '0';
  }
  const [scale, unit] =
    size >= 1000 ? [1e-3, 's'] : size >= 1 ? [1, 'ms'] : size >= 1e-3 ? [1e3, 'µs'] : [1e6, 'ns'];
  return `${formatCount(round(ms * scale))} ${unit}`;
}

export function formatShare(share: number): string {
  return share > 0 && share < 0.005 ? '<1%' : `${formatCount(Math.round(share * 100))}%`;
}

export function signed(value: number, format: (size: number) => string): string {
  return `${value > 0 ? '+' : value < 0 ? '−' : ''}${format(Math.abs(value))}`;
}

/** A round number that cuts `span` into at most `count` strides. */
function strideOf(span: number, count: number): number {
  const rough = (span > 0 ? span : 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 2.5, 5].find(factor => factor * power >= rough) ?? 10);
}

/** Round numbers from zero to at least `most`. */
export function valueTicks(most: number, count: number): number[] {
  const stride = strideOf(most, count);
  return Array.from({ length: Math.max(1, Math.ceil(most / stride)) + 1 }, (_, index) => index * stride);
}

/** Round instants within a range, labelled in one unit and with the digits that tell them apart. */
export function timeTicks(start: number, end: number, count: number): { ms: number; label: string }[] {
  const stride = strideOf(end - start, count);
  const first = Math.ceil(start / stride);
  const [scale, unit] = stride >= 100 && end >= 1000 ? [1000, 's'] : [1, 'ms'];
  return Array.from({ length: Math.floor(end / stride) - first + 1 }, (_, index) => {
    const ms = (first + index) * stride;
    const number = (ms / scale).toLocaleString('en-US', { maximumFractionDigits: 6 });
    return { ms, label: ms ? `${number} ${unit}` : '0' };
  });
}
