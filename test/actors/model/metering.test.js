import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ANSWER, mend } from './provider.js';

const usageOf = (usage) => mend({ ...ANSWER.body, usage }).usage;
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
    input_tokens: 30,
    cache_read_input_tokens: 60,
    cache_creation_input_tokens: 10,
    output_tokens: 30,
  },
  Gemini: { ...BASE, completion_tokens: 10, total_tokens: 130, cached_tokens: 60 },
  'reasoning counted apart': {
    ...BASE,
    completion_tokens: 10,
    reasoning_tokens: 20,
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
  const { usage } = mend({ choices: [], usage: { prompt_tokens: 9, completion_tokens: 0 } });
  assert.equal([usage.unmeteredCalls, usage.outputTokens], [0, 0]);
});

test.run();
