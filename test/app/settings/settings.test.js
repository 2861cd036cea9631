import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { apiOf } from '../../../dist/agent/model/endpoint.js';
import { modelOptionsOf } from '../../../dist/app/host/needs.js';
import { readConfigFile } from '../../../dist/app/settings/config-file.js';
import { requirePrices, resolveTiers } from '../../../dist/app/settings/models.js';
import { resolveWeb } from '../../../dist/app/settings/web.js';
import { failureOf } from '../../runtime/support/rig.js';
import { withFolder } from '../../support/folder.js';
import { tasks, withProject } from '../support/project.js';

const LOCAL = 'http://127.0.0.1:1/v1';
const PRICES = { input: 1, output: 2 };

const tiersOf = (environment, models) => resolveTiers(environment, { config: { models } });
const configOf = (text) =>
  withFolder({ 'lilith.yml': text }, async (home) => (await readConfigFile(home)).config);

test('a variable that is not empty beats .env, however untidy, which beats lilith.yml', () =>
  withProject(tasks(1), async (project, model) => {
    await project.write('lilith.yml', 'models:\n  agent:\n    model: from-file\n');
    await project.write(
      '.env',
      '\ufeffOPENAI_API_KEY="dotenv-key"\r\n  \r\nLILITH_MODEL=from-dotenv\r\n',
    );

    await project.report([], { env: { LILITH_MODEL: '', OPENAI_API_KEY: 'shell-key' } });

    assert.equal(
      [model.requests[0].model, model.requests[0].key],
      ['from-dotenv', 'Bearer shell-key'],
    );
  }));

test('a tier that is not set is the agent tier, prices included', () => {
  const tiers = tiersOf(
    { LILITH_MODEL: 'big', OPENAI_BASE_URL: LOCAL },
    { agent: { prices: PRICES } },
  );

  assert.equal(tiers.cheap, tiers.agent);
  assert.equal(tiers.cheap.prices, PRICES);
});

test("a model's name and its key are enough, and bring the table's prices and window", () => {
  const keys = { OPENAI_API_KEY: 'sk-openai', ANTHROPIC_API_KEY: 'sk-ant-1' };
  const models = { cheap: { model: 'gpt-4o-mini' }, audio: { model: 'whisper-1' } };
  const { agent, cheap, audio } = tiersOf({ ...keys, LILITH_MODEL: 'claude-sonnet-4-5' }, models);

  assert.equal([agent.baseUrl, agent.apiKey], ['https://api.anthropic.com/v1', 'sk-ant-1']);
  assert.equal([cheap.baseUrl, cheap.apiKey], ['https://api.openai.com/v1', 'sk-openai']);
  assert.equal([apiOf(agent), apiOf(cheap)], ['messages', 'responses']);
  assert.equal(agent.prices, { input: 3, output: 15, cached_input: 0.3, cache_write: 3.75 });
  assert.equal([agent.longPrompt.prices.input, cheap.contextWindow], [6, 128_000]);
  // A minute counts as 600 tokens, and costs $0.006.
  assert.is(Math.round(audio.prices.input * 600), 6000);
  // A newer table must not make a run look like another experiment.
  assert.equal(modelOptionsOf({ agent }, ['agent']), {});
});

test("OpenAI's key never goes to Anthropic", () => {
  const claudeWith = (key) =>
    tiersOf({ LILITH_MODEL: 'claude-haiku-4-5', OPENAI_API_KEY: key }).agent;
  assert.throws(() => claudeWith('sk-openai'), /at Anthropic needs a key. Set ANTHROPIC_API_KEY/);
  assert.is(claudeWith('sk-ant-1').apiKey, 'sk-ant-1');
});

test("lilith.yml overrides the table, and a server of one's own gets nothing from it", () => {
  const environment = { LILITH_MODEL: 'gpt-5.6', OPENAI_API_KEY: 'k' };
  const { agent } = tiersOf(environment, { agent: { prices: PRICES, context_window: 9000 } });
  assert.equal([agent.prices, agent.contextWindow, agent.longPrompt], [PRICES, 9000, undefined]);

  for (const OPENAI_BASE_URL of [LOCAL, 'https://api.openai.com.example.test/v1']) {
    const { prices, contextWindow } = tiersOf({ ...environment, OPENAI_BASE_URL }).agent;
    assert.equal([prices, contextWindow], [undefined, undefined]);
  }
});

test('a cap needs prices for a local copy of a model that the table has', () => {
  const tiers = tiersOf(
    { LILITH_MODEL: 'gpt-5', OPENAI_API_KEY: 'k' },
    { cheap: { base_url: LOCAL } },
  );
  assert.throws(() => requirePrices(tiers, 'lilith.yml'), /models:\n {2}cheap:/);
});

test("an API and headers hold for their endpoint's tiers only", () => {
  const models = {
    agent: { model: 'big', base_url: LOCAL, api: 'messages', headers: { 'x-team': 'a' } },
    cheap: { model: 'small' },
    audio: { model: 'ears', base_url: 'http://127.0.0.1:2/v1' },
  };
  const routesWith = (environment) => {
    const { agent, cheap, audio } = tiersOf(environment, models);
    return [agent, cheap, audio].map((tier) => `${apiOf(tier)} ${tier.headers?.['x-team'] ?? '-'}`);
  };

  assert.equal(routesWith({}), ['messages a', 'messages a', 'chat -']);
  assert.equal(routesWith({ LILITH_API: 'Responses' }), ['responses a', 'responses a', 'chat -']);
  assert.equal(routesWith({ OPENAI_BASE_URL: 'http://127.0.0.1:3/v1' }), [
    'chat -',
    'chat -',
    'chat -',
  ]);
  assert.throws(
    () => routesWith({ LILITH_API: 'claude' }),
    /LILITH_API must be chat, responses, messages/,
  );
});

test("one model's prices are never taken for another's", () => {
  const models = {
    agent: { model: 'big', base_url: LOCAL, prices: PRICES },
    cheap: { model: 'small' },
  };

  assert.is(tiersOf({}, models).cheap.prices, undefined);
  assert.is(tiersOf({ LILITH_MODEL: 'other' }, models).agent.prices, undefined);
});

test("the agent's key goes to no other endpoint", () => {
  const environment = { LILITH_MODEL: 'big', OPENAI_API_KEY: 'main', OTHER_KEY: 'other' };
  const models = {
    cheap: { base_url: LOCAL },
    strong: { base_url: LOCAL, api_key_env: 'OTHER_KEY' },
    vision: { model: 'eyes' },
  };

  const { cheap, strong, vision } = tiersOf(environment, models);

  assert.equal([cheap.apiKey, strong.apiKey, vision.apiKey], [undefined, 'other', 'main']);
});

test('a missing key or a malformed endpoint is named before any call', () => {
  assert.throws(() => tiersOf({ LILITH_MODEL: 'big' }), /OPENAI_API_KEY/);
  assert.throws(
    () => tiersOf({ LILITH_MODEL: 'big', OPENAI_BASE_URL: 'localhost:8080' }),
    /http:\/\//,
  );
  assert.throws(() => tiersOf({}, { agent: { model: 'big', api_key_env: 'UNSET' } }), /UNSET/);
});

test('a mistake in lilith.yml is named with its line, and a key in it is not shown', async () => {
  const error = await failureOf(
    configOf(
      'models:\n  agent:\n    model: big\n    api_key: sk-secret\n    context_window: lots\n',
    ),
  );

  assert.match(error.message, /lilith\.yml:4: models\.agent\.api_key/);
  assert.match(error.message, /lilith\.yml:5: models\.agent\.context_window/);
  assert.not.match(error.message, 'sk-secret');
  assert.match((await failureOf(configOf('models:\n\tagent: 1\n'))).message, /lilith\.yml:2: Tabs/);
});

test('lilith.yml reads the same as Windows saves it, and may be empty', async () => {
  const text = 'models:\n  agent:\n    model: big\n  cheap:\n';
  const saved = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');

  assert.equal(await configOf(saved), { models: { agent: { model: 'big' } } });
  assert.equal(await configOf('# nothing yet\n'), {});
});

test('search uses the services that have a key, unless lilith.yml lists its own', () => {
  const environment = {
    BRAVE_API_KEY: 'b',
    SEARXNG_URL: LOCAL,
    LILITH_ALLOW_HOSTS: 'wiki.lan, 127.0.0.1',
  };
  const providersOf = (config) =>
    resolveWeb(environment, config).search.map(({ provider }) => provider);

  assert.equal(providersOf({}), ['brave', 'searxng']);
  assert.equal(providersOf({ search: [{ provider: 'searxng' }] }), ['searxng']);
  assert.equal(resolveWeb(environment, {}).allowHosts, ['wiki.lan', '127.0.0.1']);
});

test('lilith.yml reads the same with any line ends', async () => {
  for (const end of ['\n', '\r\n', '\r']) {
    const text = ['# Mine', 'models:', '  agent:', '    model: big'].join(end);
    assert.equal(await configOf(text), { models: { agent: { model: 'big' } } });
  }
});

test.run();
