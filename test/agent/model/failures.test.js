import { inspect } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ContextOverflowError, RequestRefusedError } from '../../../dist/agent/model/errors.js';
import { ANSWER, errorOf, KEY, withProvider } from './provider.js';

const failure = (status, message, fields) => ({ status, body: { error: { message, ...fields } } });
const wrapped = ({ status, body }) => ({ status, body: [body] });

const QUOTA = 'You exceeded your current quota, please check your plan and billing details.';
const gemini = (quotaId) =>
  wrapped(
    failure(429, QUOTA, {
      status: 'RESOURCE_EXHAUSTED',
      details: [{ violations: [{ quotaId }] }, { retryDelay: '12s' }],
    }),
  );
const groq = (limit, wait) =>
  failure(
    429,
    `Rate limit reached on tokens per ${limit}. Please try again in ${wait}. Upgrade at /settings/billing`,
  );

const STOPS = [
  ['key', 'a 401', failure(401, 'Incorrect API key provided')],
  ['key', 'a bare 403', { status: 403, body: 'Forbidden' }],
  ['key', "Gemini's 400", wrapped(failure(400, 'API key not valid. Please pass a valid API key.'))],
  ['key', 'a 401 inside a 200', failure(200, 'No auth credentials found', { code: 401 })],
  ['model', 'an unknown model', failure(404, 'The model `x` does not exist')],
  ['model', "DeepSeek's unknown model", failure(400, 'Model Not Exist')],
  ['model', "OpenRouter's unknown model", failure(400, 'x is not a valid model ID')],
  ['model', 'a model out of reach', failure(403, 'Project p does not have access to model `x`')],
  ['model', 'a wrong path', { status: 404, body: '404 page not found' }],
  ['model', "LM Studio's wrong path", { body: { error: 'Unexpected endpoint or method.' } }],
  ['model', 'a redirect', { status: 308, body: '', headers: { location: '/elsewhere' } }],
  ['model', 'a model without tools', failure(400, 'library/gemma does not support tools')],
  [
    'model',
    'vLLM without tools',
    failure(400, '"auto" tool choice requires --enable-auto-tool-choice'),
  ],
  ['model', 'llama.cpp without tools', failure(500, 'tools param requires --jinja flag')],
  ['credit', "OpenAI's spent credit", failure(429, QUOTA)],
  ['credit', "Anthropic's spent credit", failure(400, 'Your credit balance is too low')],
  [
    'credit',
    "Anthropic's spending cap",
    failure(400, 'You have reached your specified API usage limits.'),
  ],
  ['credit', "DeepSeek's spent credit", failure(402, 'Insufficient Balance')],
  ['credit', "OpenRouter's key limit", failure(403, 'Key limit exceeded')],
  ['credit', "OpenRouter's daily quota", failure(429, 'Rate limit exceeded: free-models-per-day')],
  [
    'credit',
    'a 402 inside a 200',
    failure(200, 'This request requires more credits', { code: 402 }),
  ],
  ['credit', "Gemini's daily quota", gemini('GenerateRequestsPerDayPerProjectPerModel-FreeTier')],
  ['credit', "Groq's daily quota", groq('day (TPD)', '1h7m12.5s')],
];

for (const [kind, name, reply] of STOPS) {
  test(`${name} stops the run at once, with a fix (${kind})`, () =>
    withProvider([reply], async ({ ask, requests }) => {
      const error = await errorOf(ask({ tier: 'cheap' }));
      assert.is(error.kind, kind);
      assert.match(error.message, /test-model.*(OPENAI_|LILITH_).*cheap tier in lilith\.yml/);
      assert.is(requests.length, 1);
    }));
}

const RATE_LIMITS = {
  OpenAI: failure(
    429,
    'Rate limit reached on requests per min (RPM). Add a payment method at /billing.',
  ),
  Anthropic: failure(
    429,
    'This would exceed the rate limit of 30,000 input tokens per minute. Reduce the prompt length',
  ),
  Gemini: gemini('GenerateRequestsPerMinutePerProjectPerModel-FreeTier'),
  'Gemini without details': wrapped(failure(429, QUOTA, { status: 'RESOURCE_EXHAUSTED' })),
  Groq: groq('minute (TPM)', '7.6s'),
  'a daily window that is about to move': groq('day (TPD)', '3s'),
  'OpenRouter inside a 200': failure(200, 'Rate limit exceeded: free-models-per-min', {
    code: 429,
  }),
};

for (const [name, reply] of Object.entries(RATE_LIMITS)) {
  test(`a passing limit is waited out: ${name}`, () =>
    withProvider([reply, ANSWER], async ({ ask, notices }) => {
      await ask();
      assert.match(notices.join(), 'limiting the rate');
    }));
}

const OVERFLOWS = [
  [
    400,
    'maximum context length is 8192 tokens. However, you requested 9500 tokens (9000 in the messages, 500 in the completion).',
  ],
  [
    400,
    "This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens",
  ],
  [
    400,
    'maximum context length is 8192 tokens. However, you requested 500 output tokens and your prompt contains at least 9000 input tokens',
  ],
  [
    400,
    "'max_tokens' is too large: 500. This model's maximum context length is 8192 tokens and your request has 9000 input tokens",
  ],
  [
    400,
    'Input tokens exceed the configured limit of 8192 tokens. Your messages resulted in 9000 tokens.',
  ],
  [400, 'prompt is too long: 9000 tokens > 8192 maximum'],
  [400, 'input length and `max_tokens` exceed context limit: 9000 + 500 > 8192'],
  [400, 'The input token count (9000) exceeds the maximum number of tokens allowed (8192).'],
  [400, "This model's maximum prompt length is 8,192 but the request contains 9,000 tokens."],
  [
    400,
    'Prompt contains 9000 tokens and 0 draft tokens, too large for model with 8192 maximum context length',
  ],
  [400, "The input (9000 tokens) is longer than the model's context length (8192 tokens)."],
  [400, 'Your request exceeded model token limit: 8192 (requested: 9000)'],
  [400, 'prompt token count of 9000 exceeds the limit of 8192'],
  [
    400,
    'Please reduce the length of the messages or completion. Current length is 9000 while limit is 8192',
  ],
  [500, 'request (9000 tokens) exceeds the available context size (8192 tokens)'],
  [413, 'Request too large for model on tokens per minute (TPM): Limit 8192, Requested 9000'],
  [429, 'Request too large for gpt-4o on tokens per min (TPM): Limit 8192, Requested 9000.'],
  [400, 'Your input exceeds the context window of this model.', {}],
  [413, 'The body is over the limit of 1048576 bytes', {}],
];

for (const [status, message, tokens = { window: 8192, prompt: 9000 }] of OVERFLOWS) {
  test(`an overflow is known, with its figures: ${message}`, () =>
    withProvider([failure(status, message)], async ({ ask }) => {
      const error = await errorOf(ask());
      assert.instance(error, ContextOverflowError);
      assert.equal(error.tokens, tokens);
    }));
}

const REFUSALS = {
  'a content filter': failure(400, 'The response was filtered', { code: 'content_filter' }),
  moderation: failure(403, 'Your input was flagged'),
  "a firewall's page": { status: 403, body: '<html>Sorry, you have been blocked</html>' },
  'a 400 inside a 200': failure(200, 'Bad image', { code: 400 }),
  'an error that repeats the prompt': {
    status: 422,
    body: { detail: [{ msg: 'Bad', input: 'insufficient funds' }] },
  },
};

for (const [name, reply] of Object.entries(REFUSALS)) {
  test(`${name} fails only its own request`, () =>
    withProvider([reply], async ({ ask }) =>
      assert.instance(await errorOf(ask()), RequestRefusedError),
    ));
}

test('no error or notice holds a secret or a control character that the server echoes', () => {
  const echo = `${KEY} sk-te*****cdef p@ssword query-secret \u001b[2J ${'x'.repeat(335)}${KEY}`;
  const endpoint = (url) => ({
    baseUrl: `${url.replace('//', '//someone:p%40ssword@')}/v1?key=query-secret`,
  });
  return withProvider(
    [failure(500, echo), failure(401, echo), failure(400, echo), failure(413, echo)],
    async ({ ask, notices }) => {
      const errors = [await errorOf(ask()), await errorOf(ask()), await errorOf(ask())];
      const shown = inspect([errors, notices]) + notices.join();
      for (const secret of ['sk-te', 'cdef', 'ssword', 'someone', 'query-secret', '\u001b']) {
        assert.not.match(shown, secret);
      }
      assert.is(notices.length, 1);
    },
    { endpoint },
  );
});

for (const [kind, endpoint] of [
  ['key', { apiKey: 'hunter2\nmore' }],
  ['key', { apiKey: '“hunter2”' }],
  ['model', { baseUrl: 'me:hunter2@localhost/v1' }],
]) {
  test(`a mistyped setting is explained but not shown: ${JSON.stringify(endpoint)}`, async () => {
    const error = await withProvider([], ({ ask }) => errorOf(ask()), { endpoint });
    assert.is(error.kind, kind);
    assert.not.match(inspect(error), 'hunter2');
  });
}

test('https to a server that speaks http is a wrong address, not an outage', async () => {
  const endpoint = (url) => ({ baseUrl: url.replace('http', 'https') });
  const error = await withProvider([], ({ ask }) => errorOf(ask()), { endpoint });
  assert.is(error.kind, 'model');
});

test.run();
