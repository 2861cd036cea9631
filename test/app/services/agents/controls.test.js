import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { passes } from '../../../../dist/actors/skills/guard.js';
import { isAmong, isDangerous } from '../../../../dist/agent/tools/permissions/commands.js';
import { openingOf } from '../../../../dist/actors/skills/opening.js';
import { withPolicy } from '../../../../dist/actors/skills/tool-policy.js';
import {
  parseValidator,
  UnsupportedValidator,
} from '../../../../dist/app/services/agents/validator.js';

const SEEDED = { seed: 7, numRuns: 300 };

/** A validator, a reply that passes it, and one that does not. */
const VALIDATORS = [
  ['len(x) > 3', 'four', '😀😀😀'],
  ['2 <= len(x.strip()) < 4', ' ab ', ' a  '],
  ['len(x.split()) >= 2', 'a b', 'ab '],
  ['len(x.splitlines()) == 2', 'a\nb\n', 'a\nb\nc'],
  ["'结论' in x and not 'TODO' in x", '结论', '结论 TODO'],
  ['"error" not in x.lower()', 'fine', 'ERROR'],
  ["x.startswith(('{', '[')) or x.endswith('.')", '[1', '1'],
  ["x.strip().upper() in ['YES', 'NO']", ' no', 'not'],
  ["any(word in x for word in ['a', 'b'])", 'b', 'c'],
  ["all(word not in x for word in ('a', 'b'))", 'c', 'cb'],
  ["lambda x: x is not None and x.strip() and x != 'it\\'s'", 'a', "it's"],
];

test('the usual validators mean what they do in Python', () => {
  for (const [source, good, bad] of VALIDATORS) {
    const check = parseValidator(source);
    assert.equal([passes(good, check), passes(bad, check)], [true, false], source);
  }
});

test('and, or, not and brackets bind as they do in Python', () => {
  const { formula } = fc.letrec((tie) => ({
    formula: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('a', 'b', 'c').map((letter) => ({
        source: `'${letter}' in x`,
        holds: (x) => x.includes(letter),
      })),
      fc.tuple(tie('formula'), tie('formula'), tie('formula')).map(([p, q, r]) => ({
        source: `(${p.source} or not ${q.source} and ${r.source})`,
        holds: (x) => p.holds(x) || (!q.holds(x) && r.holds(x)),
      })),
    ),
  }));
  const agrees = ({ source, holds }, letters) => {
    fc.pre(source.length <= 1000);
    assert.is(passes(letters.join(''), parseValidator(source)), holds(letters.join('')));
  };
  fc.assert(fc.property(formula, fc.subarray(['a', 'b', 'c']), agrees), SEEDED);
});

test('any other validator is refused', () => {
  const others = [
    '__import__("os")',
    'x.__class__',
    'len(x) > 1 + 1',
    "x in ('ab')",
    "'a",
    '',
    '5',
  ];
  for (const source of [...others, 'len(x) >', `${'not '.repeat(50)}x`]) {
    assert.throws(
      () => parseValidator(source),
      (error) => error instanceof UnsupportedValidator,
      source,
    );
  }
});

test('an allowed command cannot carry another', () => {
  const isAllowed = (command) => isAmong(command, ['git add', 'git add *', 'make * test']);
  assert.ok(['git add', 'git add -A', 'make -j2 test'].every(isAllowed));
  assert.not.ok(['git addx', 'git add . && ls', 'git add $(ls)', 'make test'].some(isAllowed));
});

test('destructive commands are told from everyday ones', () => {
  const dangerous = ['rm -rf build', 'cd a && /bin/rm -R b', 'sudo ls', 'bash -c "rm -fr a"'];
  assert.ok([...dangerous, 'cat a | sh', 'git push -f', 'git reset --hard'].every(isDangerous));
  assert.not.ok(
    ['rm a.txt', 'echo rm -rf', 'git push', 'ls | shuf', 'grep -r a'].some(isDangerous),
  );
});

test('a failed read is tried again as often as the policy says, and a write never', async () => {
  const tries = { read: 0, write: 0 };
  for (const effect of ['read', 'write']) {
    const run = () => Promise.reject(new Error(`Try ${++tries[effect]} failed`));
    const context = { stepName: 'call', signal: new AbortController().signal };
    await withPolicy({ name: 'a', effect, run }, { toolRetries: 2 }, {})
      .run({}, context)
      .catch(() => {});
  }
  assert.equal(tries, { read: 3, write: 1 });
});

test('an agent is shown only the latest of a conversation that its limit allows', async () => {
  const history = ['old', 'new'].map((user) => ({ user, assistant: 'x'.repeat(20) }));
  const shown = async (maxHistoryTokens) => {
    const skill = { instructions: 'Work.', maxHistoryTokens };
    const messages = await openingOf(skill, {
      call: { task: 'now', history, site: { origin: { kind: 'goal' } } },
    });
    return messages.filter(({ role }) => role === 'user').map(({ text }) => text);
  };
  assert.equal(await shown(undefined), ['old', 'new', 'now']);
  assert.equal(await shown(10), ['new', 'now']);
  assert.equal(await shown(0), ['now']);
});

test.run();
