import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTurns } from '../../../dist/agent/loop/advice.js';
import { ModelCaller } from '../../../dist/agent/loop/model-caller.js';
import { View } from '../../../dist/agent/loop/view.js';

const step = (_name, _effect, action) => action();

/** A server that reads no more than its window, and says nothing. */
const serverWith = ({ window, bytesPerToken }) => ({
  async reply({ messages }) {
    const bytes = Buffer.byteLength(messages.map(({ text }) => text).join(''));
    const inputTokens = Math.min(window, Math.ceil(bytes / bytesPerToken));
    return { message: { text: '' }, usage: { inputTokens, unmeteredCalls: 0 } };
  },
});

async function isWarned(model, results) {
  const warnings = [];
  const account = { ms: 0, checkBudget() {}, add() {}, warn: (warning) => warnings.push(warning) };
  const modelCaller = new ModelCaller({ step, model, account });
  const view = new View([{ role: 'user', text: 'The question' }]);
  for (const [id, result] of results.entries()) {
    view.add({ role: 'assistant', text: '', calls: [{ id: `${id}` }] }, [result]);
    await modelCaller.about(view, `turn-${id}`, {});
  }
  return warnings.length > 0;
}

const PAGES = Array(10).fill('Some longer sentences. '.repeat(90));
const CHINESE = '西湖在杭州市的西面'.repeat(1500);

test('a prompt that is cut silently is noticed, by a little or in Chinese', async () => {
  const model = serverWith({ window: 4096, bytesPerToken: 4 });

  assert.ok(await isWarned(model, PAGES));
  assert.ok(await isWarned(model, [CHINESE]));
});

test('a frugal tokenizer gets no warning', async () => {
  const model = serverWith({ window: Infinity, bytesPerToken: 5.5 });

  assert.not(await isWarned(model, [...PAGES, CHINESE]));
});

test("a helper's prompt that is cut silently is noticed too", async () => {
  const turns = [{ said: PAGES.join(''), calls: [] }];
  const prompt = (text) => [{ role: 'user', text }];
  const read = (window) =>
    readTurns(step, serverWith({ window, bytesPerToken: 4 }), {
      windowTokens: null,
      turns,
      prompt,
    });

  assert.equal([(await read(2048)).isCut, (await read(8192)).isCut], [true, undefined]);
});

test.run();
