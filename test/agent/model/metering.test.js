import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { addUsage, costOf, subtractUsage, Usage } from '../../../dist/protocol/usage.js';
import { ANSWER, repair, withProvider } from './provider.js';

const usageOf = (usage) => repair({ ...ANSWER.body, usage }).usage;
const BASE = { prompt_tokens: 100, completion_tokens: 30 };

const SPELLINGS = {
  OpenAI: {
    ...BASE,
    prompt_tokens_details: { cached_tokens: 60 },
    completion_tokens_details: { reasoning_tokens: 20 },
  },
  DeepSeek: { ...BASE, prompt_cache_hit_tokens: 60 },
  Kimi: { ...BASE, cached_tokens: 60 },
  LiteLLM: { ...BASE, cache_read_input_tokens: 60 },
  Anthropic: {
    input_tokens: 40,
    cache_read_input_tokens: 60,
    output_tokens: 30,
  },
  Gemini: { ...BASE, completion_tokens: 10, total_tokens: 130, cached_tokens: 60 },
  'reasoning counted apart': {
    ...BASE,
    completion_tokens: 10,
    reasoning_tokens: 20,
    cached_tokens: 60,
  },
  'reasoning a little above the completion that holds it': {
    ...BASE,
    total_tokens: 130,
    reasoning_tokens: 32,
    cached_tokens: 60,
  },
  'strings and fractions': { prompt_tokens: '100', completion_tokens: 29.5, cached_tokens: '60' },
};

for (const [name, usage] of Object.entries(SPELLINGS)) {
  test(`tokens are counted as spelt by: ${name}`, () => {
    assert.equal(usageOf(usage), {
      calls: 1,
      unmeteredCalls: 0,
      inputTokens: 100,
      cachedTokens: 60,
      outputTokens: 30,
    });
  });
}

const PRICES = { agent: { input: 4, output: 20, cached_input: 0.4 } };
const microDollars = (usage, prices = PRICES) => Math.round(costOf({ agent: usage }, prices) * 1e6);

test('a write to the cache is part of the input, and costs a quarter more unless it has a price', () => {
  for (const usage of [
    {
      input_tokens: 30,
      cache_read_input_tokens: 50,
      cache_creation_input_tokens: 20,
      output_tokens: 30,
    },
    { ...BASE, prompt_tokens_details: { cached_tokens: 50, cache_write_tokens: 20 } },
    {
      input_tokens: 100,
      output_tokens: 30,
      input_tokens_details: { cached_tokens: 50, cache_write_tokens: 20 },
    },
  ]) {
    assert.is(microDollars(usageOf(usage)), 30 * 4 + 50 * 0.4 + 20 * 5 + 30 * 20);
    assert.is(microDollars(usageOf(usage), { agent: { ...PRICES.agent, cache_write: 8 } }), 900);
  }
});

test('a cost that the provider states beats the prices, and needs none', () => {
  for (const [stated, expected] of [
    [{ cost: 0.01059, is_byok: false }, 10_590],
    [{ cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: 0.02 } }, 21_000],
    [{ cost: 0, is_byok: false }, 0],
    [{ cost: { total_cost: 0.00507 } }, 5070],
    [{ cost_in_usd_ticks: 6_300_000 }, 630],
  ]) {
    assert.is(microDollars(usageOf({ ...BASE, ...stated })), expected);
    assert.is(microDollars(usageOf({ ...BASE, ...stated }), {}), expected);
  }
  for (const unknown of [{ cost: 0 }, { cost_in_usd_ticks: 0 }, { cost: -1 }, { cost: 'free' }]) {
    assert.is(microDollars(usageOf({ ...BASE, ...unknown })), 1000);
  }
});

test('calls with and without a stated cost add up, and come apart again', () => {
  const [stated, plain] = [{ ...BASE, cost: 0.1 }, BASE].map((usage) => ({
    agent: usageOf(usage),
  }));
  const both = addUsage(stated, plain);
  assert.is(microDollars(Usage.parse(both.agent)), 101_000);
  assert.is(costOf(both, {}), null);
  assert.is(microDollars(subtractUsage(both, stated).agent), 1000);
});

test('a prompt above the threshold of its model is priced at the higher rate', () =>
  withProvider(
    [ANSWER],
    async ({ ask }) => assert.is(microDollars((await ask()).usage), 120 * 8 + 18 * 30),
    { endpoint: { longPrompt: { aboveTokens: 119, prices: { input: 8, output: 30 } } } },
  ));

test('missing or senseless usage is estimated, and never counts as free', () => {
  for (const count of [undefined, null, 0, -1, 1e300, 'many', true]) {
    const usage = usageOf({ prompt_tokens: count, completion_tokens: count, cached_tokens: 5 });
    assert.equal(usage, {
      calls: 1,
      unmeteredCalls: 1,
      inputTokens: 500,
      cachedTokens: 0,
      outputTokens: 50,
    });
  }
});

test('an empty reply may truly have no output', () => {
  const { usage } = repair({ choices: [], usage: { prompt_tokens: 9, completion_tokens: 0 } });
  assert.equal([usage.unmeteredCalls, usage.outputTokens], [0, 0]);
});

test.run();
