import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { patternsOf } from '../../../../dist/protocol/scope-pattern.js';
import {
  isInScope,
  overlapOf,
  scopeOutside,
} from '../../../../dist/agent/tools/permissions/write-scope.js';

const SPELLINGS = ['src', 'src/', './src', 'src/**', 'src//', '{src,lib}', 'docs/../src', 's?c'];
const NAMES = ['a', 'A', 'ab', 'a.ts', 'é', 'e\u0301', '源', '[id]', '(x)'];
const PARTS = [
  ...NAMES,
  '*',
  '**',
  '.',
  '..',
  'a*',
  '*.ts',
  '?',
  '[aA]',
  '[!a]',
  '{a,源/ab}',
  'a**',
];

const names = (count) =>
  count === 0 ? [[]] : names(count - 1).flatMap((start) => NAMES.map((name) => [...start, name]));
const PATHS = [1, 2].flatMap(names).map((path) => path.join('/'));
const scope = fc
  .tuple(fc.array(fc.constantFrom(...PARTS), { minLength: 1, maxLength: 3 }), fc.boolean())
  .map(([parts, hasSlash]) => parts.join('/') + (hasSlash ? '/' : ''));

test('every spelling of a folder admits its files, and conflicts with every other', () => {
  for (const one of SPELLINGS) {
    assert.ok(isInScope('src/deep/.a.ts', [one]), one);
    assert.not.ok(isInScope('src2/a.ts', [one]), one);
    for (const other of [...SPELLINGS, 'SRC/a.ts', 'src/*.ts', '**/*.ts', '*', '**', './']) {
      assert.ok(overlapOf([one], [other]), `${one} and ${other}`);
    }
  }
});

test('scopes that lie apart do not conflict, and an empty list conflicts with nothing', () => {
  const apart = [
    ['src', 'src2'],
    ['src/a.ts', 'src/b.ts'],
    ['src/*.ts', 'src/a.md'],
    ['src/**/*.ts', 'docs/*.md'],
    ['{src,lib}/a', 'docs'],
  ];
  for (const [one, other] of apart) assert.is(overlapOf([one], [other]), undefined, one);
  assert.is(overlapOf([], ['.']), undefined);
});

test('a scope that leaves the folder or cannot be read admits nothing', () => {
  for (const bad of [
    '..',
    'a/../../b',
    '/etc',
    '~/a',
    '!src',
    '**/..',
    '{a,..}',
    'a{',
    '',
    'a\\b',
  ]) {
    assert.ok(patternsOf(bad).problem, bad);
    assert.not.ok(['a', 'b', 'etc'].some((path) => isInScope(path, [bad])));
  }
});

test('two scopes that admit one path always conflict, and an inner scope admits no more', () => {
  // As a disk that ignores letter case and the form of accents would name it.
  const onDisk = (path) => path.normalize('NFC').toLowerCase();
  const scopes = fc.sample(scope, { seed: 6, numRuns: 150 });
  const admitted = scopes.map((one) => PATHS.filter((path) => isInScope(path, [one])));
  const files = admitted.map((paths) => new Set(paths.map(onDisk)));
  let meetings = 0;

  for (const [left, one] of scopes.entries()) {
    for (const [right, other] of scopes.slice(0, left + 1).entries()) {
      if (scopeOutside([one], [other]) === undefined) {
        assert.ok(
          admitted[left].every((path) => admitted[right].includes(path)),
          `${one} ${other}`,
        );
      }
      if (![...files[left]].some((file) => files[right].has(file))) continue;
      meetings++;
      assert.ok(overlapOf([one], [other]) && overlapOf([other], [one]), `${one} and ${other}`);
    }
  }
  assert.ok(meetings > 500, `only ${meetings} pairs met`);
});

test.run();
