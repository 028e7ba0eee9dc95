import { expect, test } from 'vitest';

import { describeStatus, formatBytes, formatDuration } from '../src/views/format';

test.each([
  [0, '0 B'],
  [999, '999 B'],
  [1_234, '1.23 kB'],
  [999_999, '1 MB'],
  [45_600_000, '45.6 MB']
])('%d bytes read as %s', (bytes, text) => expect(formatBytes(bytes)).toBe(text));

test.each([
  [500, '500 ms'],
  [2_000, '2 s'],
  [1_240, '1.2 s']
])('%d ms read as %s', (ms, text) => expect(formatDuration(ms)).toBe(text));

test('a status from a foreign manifest is shown as it is', () => {
  expect(describeStatus('constructor')).toEqual({ text: 'constructor', tone: 'muted' });
});
