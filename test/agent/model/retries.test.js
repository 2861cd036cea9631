import { once } from 'node:events';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sendJson, withServer } from '../../support/server.js';
import { ANSWER, errorOf, withProvider } from './provider.js';

const limited = (message, headers) => ({ status: 429, body: { error: { message } }, headers });
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const PASSING_FAULTS = {
  'a 500': { status: 500, body: { error: { message: 'oops' } } },
  'a 529': { status: 529, body: { type: 'error', error: { type: 'overloaded_error' } } },
  'a 408 with no body': { status: 408, body: '' },
  "a gateway's page": { status: 502, body: '<html>Bad gateway</html>' },
  'an empty body': { body: '' },
  'half a completion': { body: '{"choices":[{"message":{"content":"insufficient balance' },
  'a body nested without end': { body: `{"choices":${'['.repeat(1e5)}${']'.repeat(1e5)}}` },
  'an error inside a choice': { body: { choices: [{ message: {}, error: { code: 503 } }] } },
  'an error with no code inside a 200': { body: { error: 'upstream went away' } },
  'a dropped connection': (response) => response.destroy(),
  'a cut body': (response) => response.writeHead(200).write('{', () => response.destroy()),
};

for (const [fault, reply] of Object.entries(PASSING_FAULTS)) {
  test(`${fault} is retried`, () =>
    withProvider([reply, ANSWER], async ({ ask, notices }) => {
      assert.is((await ask()).message.text, 'FINAL ANSWER: 42');
      assert.is(notices.length, 1);
    }));
}

test('a kept connection that the server closes as it is used costs no retry', () =>
  withProvider(
    [ANSWER, (response) => response.destroy(), ANSWER],
    async ({ ask, notices }) => {
      await ask();
      assert.equal([(await ask()).message.text, notices], ['FINAL ANSWER: 42', []]);
    },
    { endpoint: { retries: 0 } },
  ));

const STATED_WAITS = [
  ['Retry-After', limited('', { 'retry-after': '7' }), 7000],
  ['retry-after-ms', limited('', { 'retry-after-ms': '40', 'retry-after': '1' }), 40],
  ['a day in Retry-After', limited('', { 'retry-after': '86400' }), 60_000],
  [
    'a date in Retry-After',
    limited('', { 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' }),
    60_000,
  ],
  ["Groq's words", limited('Please try again in 0m7.5s. Need more tokens?'), 7500],
  ["OpenAI's words", limited('Please try again in 20ms. Visit'), 20],
  ["Azure's words", limited('Please retry after 6 seconds.'), 6000],
  [
    "Gemini's details",
    { status: 429, body: [{ error: { details: [{ retryDelay: '31s' }] } }] },
    31_000,
  ],
];

for (const [source, reply, least] of STATED_WAITS) {
  test(`a wait stated by ${source} is kept, up to a minute`, () =>
    withProvider([reply, ANSWER], async ({ ask, waits }) => {
      await ask();
      assert.ok(waits[0] >= least && waits[0] <= Math.min(least * 1.25, 60_000), `${waits}`);
    }));
}

test('an outage gets about 30 s of growing waits, even with a senseless Retry-After', () =>
  withProvider(
    [{ status: 503, body: '', headers: { 'retry-after': '-5' } }],
    async ({ ask, waits }) => {
      assert.is((await errorOf(ask())).kind, 'outage');
      assert.equal(
        waits,
        waits.toSorted((left, right) => left - right),
      );
      assert.ok(sum(waits) > 27_000 && sum(waits) < 35_000, `${waits}`);
    },
  ));

test('a rate limit gets minutes of patience, and then counts as an outage', () =>
  withProvider([limited('Slow down')], async ({ ask, waits }) => {
    assert.is((await errorOf(ask())).kind, 'outage');
    assert.ok(sum(waits) > 9 * 60_000 && sum(waits) <= 10 * 60_000, `${waits}`);
  }));

test('a server that is down is named, with what to check', async () => {
  const baseUrl = await withServer(
    () => {},
    (url) => url,
  );
  const error = await withProvider([], ({ ask }) => errorOf(ask()), { endpoint: { baseUrl } });
  assert.is(error.kind, 'outage');
  assert.match(error.message, /ECONNREFUSED.*OPENAI_BASE_URL/);
});

test('the deadline covers a body that never ends', () =>
  withProvider(
    [(response) => response.writeHead(200).write('{')],
    async ({ ask }) => assert.match((await errorOf(ask())).message, 'deadline'),
    { endpoint: { timeoutSeconds: 0.1, retries: 0 } },
  ));

test('a reply that is too slow is asked for once more, as a stream, and both attempts count', () =>
  withProvider(
    [() => {}, ANSWER],
    async ({ ask, requests }) => {
      const { usage } = await ask();
      assert.equal([requests[0].body.stream, requests[1].body.stream], [undefined, true]);
      assert.equal([usage.calls, usage.unmeteredCalls], [2, 1]);
      assert.ok(usage.inputTokens > ANSWER.body.usage.prompt_tokens);
    },
    { endpoint: { timeoutSeconds: 0.5 } },
  ));

test('a reply that never comes is asked for twice, not seven times', () =>
  withProvider(
    [() => {}],
    async ({ ask, notices }) => {
      assert.match((await errorOf(ask())).message, /took too long.*timeout_seconds/);
      assert.is(notices.length, 1);
    },
    { endpoint: { timeoutSeconds: 0.2 } },
  ));

test('a reply without bounds is dropped', () =>
  withProvider(
    [{ body: ' '.repeat(17 * 2 ** 20) }],
    async ({ ask }) => assert.match((await errorOf(ask())).message, 'over 16 MiB'),
    { endpoint: { retries: 0 } },
  ));

test('cancelling a call closes its connection and rejects with the reason', () => {
  const caller = new AbortController();
  let closed;
  const hang = (response) => {
    closed = once(response, 'close');
    caller.abort('stopped');
  };
  return withProvider([hang], async ({ ask, requests }) => {
    assert.is(await errorOf(ask({}, caller.signal)), 'stopped');
    await closed;
    assert.is(await errorOf(ask({}, caller.signal)), 'stopped');
    assert.is(requests.length, 1);
  });
});

test('cancelling a call ends its wait', () => {
  const caller = new AbortController();
  const onRetry = () => setImmediate(() => caller.abort('stopped'));
  return withProvider(
    [limited('', { 'retry-after': '60' })],
    async ({ ask }) => assert.is(await errorOf(ask({}, caller.signal)), 'stopped'),
    { options: { onRetry, sleep: undefined } },
  );
});

test('after a burst of 429s, calls reach the server a few at a time and all succeed', () => {
  const CALLS = 40;
  const burst = [];
  let open = 0;
  let peak = 0;
  function serve(response) {
    if (burst.length < CALLS) {
      if (burst.push(response) === CALLS) for (const held of burst) sendJson(held, 429, {});
      return;
    }
    peak = Math.max(peak, ++open);
    setImmediate(() => {
      open--;
      sendJson(response, 200, ANSWER.body);
    });
  }
  return withProvider([serve], async ({ ask, requests }) => {
    await Promise.all(Array.from({ length: CALLS }, () => ask()));
    assert.is(requests.length, 2 * CALLS);
    assert.ok(peak <= CALLS / 2, `${peak} at once`);
  });
});

test.run();
