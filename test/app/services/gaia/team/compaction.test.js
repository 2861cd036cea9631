import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { answers, calls, fails, says } from '../../../support/model.js';
import { eventsOf, lazily, LINES, lineOf, readsLines, runCases, saysJson } from './support.js';

const FLAGS = ['--tools', 'read_file', '--max-tool-calls', '200'];

/** Reports the fact only while it is shown the result that holds it, and invents another. */
function summarise({ last }) {
  const facts = [{ fact: 'The safe is in Oslo', quote: 'The safe is in Oslo' }];
  if (last.includes('Line 2.')) facts.push({ fact: 'Code: 7391', quote: 'vault  code is 7391' });
  return saysJson({ summary: 'Read more lines. '.repeat(500), facts });
}

const overflowsPast = (bytes, decide) => (request) =>
  request.bytes > bytes
    ? fails(400, { code: 'context_length_exceeded', message: 'Too long' })
    : decide(request);

/** Reads 30 lines, and then asks for the second again, by the id in its ledger. */
function recalls(request) {
  if (lineOf(request) === 2 && request.question.includes('7391')) return answers('42');
  const call = /"call":"([^"]+)"/.exec(request.question)?.[1];
  return readsLines(30, () => calls(['recall_result', { call }]))(request);
}

/** Each result is larger than the one before. */
function readsMoreEachTurn() {
  const limits = [13, 14, 15, 16, 17];
  const read = (limit) => ['read_file', { path: 'long.txt', limit, max_chars: 40_000 }];
  return () => (limits.length > 0 ? calls(read(limits.shift())) : answers('42'));
}

const run = lazily(() =>
  runCases(
    {
      long: { decide: readsLines(LINES), advise: summarise },
      hard: { level: 3, decide: readsLines(30), advise: summarise },
      recalling: { decide: recalls, advise: summarise },
      unaided: { decide: readsLines(60), advise: () => fails(400, { message: 'No' }) },
      cramped: {
        decide: overflowsPast(20_000, readsLines(20)),
        advise: overflowsPast(12_000, summarise),
      },
      greedy: { decide: readsMoreEachTurn(), advise: summarise },
      sloppy: {
        decide: readsLines(30),
        advise: () => saysJson({ summary: ['Read on'], facts: ['code is 7391', 'code is 1'] }),
      },
      prose: { decide: readsLines(30), advise: () => says('It read about a vault.') },
    },
    { flags: [...FLAGS, '--no-supervisor'] },
  ),
);

const alone = lazily(() =>
  runCases(
    { long: { decide: readsLines(LINES) }, resigned: { decide: () => answers('unknown') } },
    { flags: [...FLAGS, '--no-supervisor', '--no-compaction'] },
  ),
);

const total = (requests) => requests.reduce((sum, { bytes }) => sum + bytes, 0);
const largest = (requests) => Math.max(...requests.map(({ bytes }) => bytes));

function sharedLength(left, right) {
  let length = 0;
  while (length < left.length && left[length] === right[length]) length++;
  return length;
}

test('a task of 100 steps keeps under 64 KB, at 40% of the bytes, and keeps an early fact', async () => {
  const [{ long }, { long: whole }] = await Promise.all([run(), alone()]);
  const sent = [...long.requests, ...long.helped];

  assert.equal([long.answer, long.tool_calls, whole.tool_calls], ['42', LINES, LINES]);
  assert.ok(largest(sent) < 64_000, `${largest(sent)} bytes`);
  assert.ok(total(sent) <= 0.4 * total(whole.requests), `${total(sent) / total(whole.requests)}`);
  assert.match(long.requests.at(-1).question, 'vault code is 7391');
});

test("80% of that task's prompt bytes repeat the start of the request before", async () => {
  const { long } = await run();
  const prompts = long.requests.map(({ tools, messages }) => JSON.stringify([tools, messages]));

  const repeated = prompts.reduce(
    (sum, prompt, index) => sum + sharedLength(prompt, prompts[index - 1] ?? ''),
    0,
  );

  assert.ok(repeated >= 0.8 * prompts.join('').length, `${repeated / prompts.join('').length}`);
});

test('each compaction halves the prompt with one call, and the notes change only then', async () => {
  const { long } = await run();
  const pairs = long.requests.slice(1).map((request, index) => [long.requests[index], request]);

  const changes = pairs.filter(([before, after]) => before.question !== after.question);

  assert.is(changes.length, long.helped.length);
  assert.is(changes.length, eventsOf(long, 'compaction').length);
  for (const [before, after] of changes) assert.ok(after.bytes <= before.bytes / 2);
});

test('a fact is kept with its source, and only if its quotation is there', async () => {
  const { ledger } = eventsOf((await run()).long, 'compaction').at(-1);

  assert.equal(ledger, [
    {
      fact: 'Code: 7391',
      quote: 'vault code is 7391',
      tool: 'read_file',
      call: 'call-1-0',
      source: 'long.txt',
    },
  ]);
});

test('a compacted result can be fetched again whole, with a tool that comes only then', async () => {
  const { requests } = (await run()).recalling;
  const offered = ({ tools }) => tools.map((tool) => tool.function.name);

  assert.is(requests.at(-1).results.at(-1), requests[2].results[1]);
  assert.equal(offered(requests[0]), ['read_file']);
  assert.equal(offered(requests.at(-1)), ['read_file', 'recall_result']);
});

test('results of half the budget each are kept within it too', async () => {
  const { greedy } = await run();

  assert.is(greedy.tool_calls, 5);
  assert.ok(largest(greedy.requests) < 56_000, `${largest(greedy.requests)} bytes`);
});

test('a summary that is a list, and facts that are bare quotations, are used', async () => {
  const [{ summaries, ledger }] = eventsOf((await run()).sloppy, 'compaction');

  assert.equal([summaries, ledger.map(({ quote }) => quote)], [['["Read on"]'], ['code is 7391']]);
});

test('level 3 is compacted sooner', async () => {
  const { hard, prose } = await run();

  assert.ok(largest(hard.requests) < 45_000 && largest(prose.requests) > 50_000);
});

test('a summary in prose is used, and with none the view is cut by rule', async () => {
  const { prose, unaided } = await run();

  assert.match(prose.requests.at(-1).question, 'It read about a vault.');
  assert.equal([unaided.answer, unaided.helped.length], ['42', 2]);
  assert.ok(largest(unaided.requests) < 64_000);
  assert.match(unaided.warnings.join(), 'without its compactor');
});

test("an overflow is compacted, even if the summariser's window is small too", async () => {
  const { cramped } = await run();

  assert.equal([cramped.answer, cramped.tool_calls], ['42', 20]);
  assert.is(cramped.requests.filter(({ bytes }) => bytes > 20_000).length, 1);
  assert.match(cramped.requests.at(-1).question, '7391');
});

test('a server that counts only part of a prompt gets a warning with the fix', async () => {
  // The scripted server always reports 1,000 tokens, as if that were its whole window.
  const { long, resigned } = await alone();

  assert.match(long.warnings[0], 'OLLAMA_CONTEXT_LENGTH');
  assert.is(resigned.warnings, undefined);
});

test('switched off, the supervisor and the compactor do nothing, and the report says so', async () => {
  const { long, resigned, report } = await alone();

  assert.equal(long.helped, []);
  assert.equal([resigned.answer, resigned.requests.length], ['unknown', 1]);
  assert.equal([report.settings.supervisor, report.settings.compaction], [false, false]);
});

test.run();
