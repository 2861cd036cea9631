import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { numeral, raised, runsToText } from '../../../dist/agent/text/notation.js';
import { inFont } from '../../../dist/agent/text/symbols.js';

test('a power has brackets wherever its end would be unclear', () => {
  const cases = [
    ['-3', ' m'],
    ['2', '3'],
    ['2', '.5'],
    ['n', 'x'],
    ['n+1', ''],
    ['2 ', '3'],
    ['nd', ''],
  ];
  assert.equal(
    cases.map(([text, next]) => raised(text, next)),
    ['^-3', '^(2)', '^(2)', '^(n)', '^(n+1)', '^2 ', 'nd'],
  );
});

test('a fraction typed with raised and lowered digits stays apart from its whole number', () => {
  const runs = [
    { text: '15' },
    { text: '3', script: 'super' },
    { text: '/' },
    { text: '4', script: 'sub' },
  ];
  assert.is(runsToText(runs), '15 3/4');
});

test('a linked text that is in brackets gets no second pair', () => {
  assert.is(runsToText([{ text: '[12]', link: 'https://a.test' }]), '[12](https://a.test)');
  assert.is(runsToText([{ text: '[1] [2]', link: 'a:b' }]), '[[1] [2]](a:b)');
});

test('lists count in letters and Roman numerals', () => {
  assert.equal([numeral(28, 'a'), numeral(1994, 'I'), numeral(0, 'i')], ['ab', 'MCMXCIV', '0']);
});

test('a symbol font gives the signs that it draws', () => {
  assert.equal(
    [inFont('48H¶', 'Zapf Dingbats'), inFont('P', 'Wingdings 2'), inFont('m', 'Segoe UI Symbol')],
    ['✔✘★❶', '✓', 'm'],
  );
});

test.run();
