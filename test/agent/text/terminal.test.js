import fc from 'fast-check';
import stringWidth from 'string-width';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { plain } from '../../../dist/agent/text/plain.js';
import { oneLine, table } from '../../../dist/agent/text/terminal.js';

const test = suite('text for a terminal');

const PIECES = [...'\x1b\x07\x9b\x9d\r\n\t\b\0\u202e\u2066[]\\;2Jm a漢😀\u0301'];
const awkwardText = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 60, size: 'max' });

test('escape sequences go whole, and the text between them stays', () => {
  assert.is(plain('\x1b[31mred\x1b[0m\x9b2J'), 'red');
  assert.is(plain('\x1b]0;a title\x07a\x1b]8;;https://example.com\x1b\\ link'), 'a link');
  assert.is(plain('\x1b]52;c; never ended'), ']52;c; never ended');
});

test('newlines, tabs and every script stay as they are', () => {
  const text = 'a\tb\nשלום 漢字 👩‍🔬 é';
  assert.is(plain(text), text);
  assert.is(plain('a\r\nb\rc'), 'a\nb\nc');
});

test('no control or reordering character gets through', () => {
  const unsafe = [...'\x1b\x07\x9b\x9d\r\b\0\u202e\u2066'];
  const isSafe = (text) => !unsafe.some((character) => plain(text).includes(character));
  fc.assert(fc.property(awkwardText, isSafe), { seed: 1, numRuns: 500 });
});

test('a line is cut by its width on the screen', () => {
  assert.is(oneLine(' two\n\tlines ', 9), 'two lines');
  assert.is(oneLine('two lines', 8), 'two lin…');
  assert.is(oneLine('漢字漢字', 6), '漢字…');
  assert.ok(oneLine(`e${'\u0301'.repeat(100_000)}`, 10).length < 100);

  const fits = (text, columns) => stringWidth(oneLine(text, columns)) <= columns;
  fc.assert(fc.property(awkwardText, fc.nat(20), fits), { seed: 1, numRuns: 500 });
});

test('columns line up across wide characters', () => {
  const rows = [
    ['漢字', 'a'],
    ['x', 'b'],
  ];
  assert.equal(table(rows), ['漢字  a', 'x     b']);
});

test.run();
