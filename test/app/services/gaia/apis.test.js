import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createModel } from '../../../../dist/agent/model/client.js';
import { Tier } from '../../../../dist/protocol/usage.js';
import {
  API_NAMES,
  environmentFor,
  KEY,
  PRICES,
  withStrictProvider,
} from '../../../support/providers/provider.js';
import { answers, calls, says } from '../../support/model.js';
import { tasks, withProject } from '../../support/project.js';

const CALLS = 20;
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
/** Short enough that twenty of them need no compaction. */
const LINES = Array.from({ length: CALLS }, (_, index) =>
  `Line ${index + 1}.`.padEnd(600, ' and on'),
);

const KIMI = { api: 'chat', model: 'kimi-k2' };
const CLAUDE = { api: 'messages', model: 'claude-sonnet-5' };
const GPT = { api: 'responses', model: 'gpt-5.6' };
const ROUTED_CLAUDE = { api: 'chat', model: 'anthropic/claude-sonnet-4.5' };
/** Where a task runs, and where it is forked to. Every API gets another's calls and reasoning. */
const ROUTES = [
  [KIMI, CLAUDE],
  [CLAUDE, GPT],
  [GPT, KIMI],
  [ROUTED_CLAUDE, GPT],
];

const sum = (requests, kind) => requests.reduce((total, { tokens }) => total + tokens[kind], 0);

function longTask({ turn }) {
  if (turn === 0) return calls(['inspect_image', { source: 'dot.png', question: 'What colour?' }]);
  if (turn === 1) {
    const writing = calls(['write_file', { path: 'lines.txt', content: LINES.join('\n') }]);
    return { ...says('Now the file.'), ...writing };
  }
  if (turn < CALLS - 2) return calls(['read_file', { path: 'lines.txt', offset: turn, limit: 1 }]);
  return answers(turn === CALLS - 2 ? '42 lines' : '42');
}

function configure(project, model) {
  const models = { agent: { model, prices: PRICES }, vision: { model } };
  return project.write('lilith.yml', JSON.stringify({ models }));
}

for (const [{ api, model }, next] of ROUTES) {
  test(`a long task of ${model} on ${api} is cached, restates its answer, costs its bill, replays, and forks onto ${next.api}`, () =>
    withProject(tasks(1, { Level: 3, file_name: 'dot.png' }), (project) =>
      withStrictProvider({}, async (provider) => {
        await configure(project, model);
        await project.write('data/dot.png', Buffer.from(PIXEL, 'base64'));
        Object.assign(project.env, environmentFor(provider, api, model));
        provider.decide = longTask;
        provider.advise = ({ images }) => says(images.length > 0 ? 'It is red.' : 'Noted.');

        const report = await project.report();

        const { requests, helperRequests, reasoning } = provider;
        const all = [...requests, ...helperRequests];
        assert.equal([report.correct, requests.length], [1, CALLS]);
        assert.equal(
          all.flatMap(({ images }) => images),
          [`data:image/png;base64,${PIXEL}`],
        );
        assert.match(requests.at(-1).results[0], 'It is red.');
        assert.ok(
          all.every((one) => one.api === api && Boolean(one.body.stream) === (api !== 'chat')),
        );
        assert.ok(api !== 'responses' || all.every(({ body }) => body.store === false));
        assert.equal([reasoning.returned > 0, reasoning.dropped], [model !== 'kimi-k2', 0]);

        const share = sum(requests, 'cached') / sum(requests, 'input');
        assert.ok(share >= 0.85, `${share} of the agent's input was cached`);
        assert.ok(
          requests.at(-1).tokens.cached >= requests.at(-2).tokens.cached,
          'so is restating',
        );
        for (const kind of ['input', 'cached', 'output']) {
          assert.is(report.tokens[kind], sum(all, kind));
        }
        assert.ok(
          Math.abs(report.cost_usd - provider.bill) < 1e-6,
          `$${report.cost_usd} for a bill of $${provider.bill}`,
        );

        Object.assign(provider, { requests: [], helperRequests: [] });
        const replay = await project.lilith(['replay', 'r1', '--json']);
        assert.equal([replay.json?.diverged, provider.requests], [[], []], replay.stderr);

        await configure(project, next.model);
        const fork = await project.lilith(
          ['fork', 'r1', 't1', '--at', String(CALLS - 1), '--json'],
          {
            env: environmentFor(provider, next.api, next.model),
          },
        );
        assert.is(fork.json?.correct, 1, fork.stderr);
        assert.equal(
          provider.requests.map((one) => [one.api, one.turn]),
          [
            [next.api, CALLS - 2],
            [next.api, CALLS - 1],
          ],
        );
        assert.equal(provider.requests[0].results, requests[CALLS - 2].results);
      }),
    ));
}

const TOOLS = [
  {
    name: 'look',
    description: 'Look.',
    parameters: { type: 'object', properties: { at: { type: 'string' } } },
  },
];

for (const api of API_NAMES) {
  test(`on ${api}, plain and streamed replies come whole through every kind of fault`, async () => {
    for (const isStreamed of [false, true]) {
      await withStrictProvider({ failRate: 0.4 }, async (provider) => {
        const endpoint = {
          api,
          model: 'anthropic/claude-sonnet-4.5',
          baseUrl: provider.url,
          apiKey: KEY,
          retries: 20,
        };
        const endpoints = Object.fromEntries(Tier.options.map((tier) => [tier, endpoint]));
        const model = createModel(endpoints, { sleep: async () => {} });
        provider.decide = ({ turn, mayCall }) => ({
          ...says(`Turn ${turn}.`),
          ...(mayCall && calls(['look', { at: 'é' }], ['look', {}])),
        });
        const messages = [
          { role: 'system', text: 'Be brief.' },
          { role: 'user', text: 'Q' },
        ];

        for (let turn = 0; turn <= 12; turn++) {
          let heard = '';
          const { message } = await model.reply(
            {
              tier: 'agent',
              messages: [...messages],
              tools: TOOLS,
              ...(turn === 12 && { toolChoice: 'none' }),
              ...(isStreamed && {
                onText: (text) => (heard += text),
                onTakeBack: () => (heard = ''),
              }),
            },
            new AbortController().signal,
          );
          assert.equal([message.text, heard], [`Turn ${turn}.`, isStreamed ? message.text : '']);
          assert.equal(
            message.calls.map((call) => call.arguments),
            turn < 12 ? ['{"at":"é"}', '{}'] : [],
          );
          // An empty result, and one that was cut through an emoji.
          const results = message.calls.map(({ id }, index) => ({
            role: 'tool',
            callId: id,
            text: '😀'.slice(0, index),
          }));
          messages.push(message, ...results);
        }

        assert.is(new Set(provider.faults).size, 5, 'a kind of fault never came');
        assert.equal([provider.repeats, provider.reasoning.dropped], [0, 0]);
      });
    }
  });
}

test.run();
