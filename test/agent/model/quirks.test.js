import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ContextOverflowError } from '../../../dist/agent/model/errors.js';
import { answered, assertAcceptable, errorOf, QUESTION, withProvider } from './provider.js';

const FIXTURE = new URL('../../fixtures/provider-quirks.json', import.meta.url);
const { cases } = JSON.parse(readFileSync(FIXTURE, 'utf8'));

function readsNote(call) {
  return !call.problem && posix.normalize(JSON.parse(call.arguments).path ?? '') === 'note.txt';
}

/** The least that an agent does. Shrinking the history after an overflow is not the client's job. */
async function converse(ask, turns) {
  let messages = [QUESTION];
  let reads = 0;
  for (let turn = 0; turn < turns; turn++) {
    const reply = await ask({ messages }).catch((error) => {
      if (!(error instanceof ContextOverflowError)) throw error;
      assert.is(error.tokens.window, 8192);
    });
    if (!reply || reply.flaw) continue;
    const { text, calls } = reply.message;
    if (calls.length === 0) return { answer: text.replace('FINAL ANSWER: ', ''), reads };
    reads += calls.filter(readsNote).length;
    // As after a restart, the message has been through the journal.
    messages = answered(messages, structuredClone(reply.message));
  }
}

for (const { name, replies, expect } of cases) {
  test(`a conversation survives the quirk ${name}`, () =>
    withProvider(
      replies,
      async ({ ask, requests }) => {
        const ending = converse(ask, replies.length);

        if (expect.error) assert.is((await errorOf(ending)).kind, 'credit');
        else assert.equal(await ending, { answer: expect.answer, reads: expect.reads });
        assert.is(requests.length, expect.requests ?? replies.length);
        for (const { body } of requests) assertAcceptable(body);
        if (expect.mustEcho) assert.match(JSON.stringify(requests.at(-1).body), expect.mustEcho);
      },
      { endpoint: { maxOutputTokens: 500 } },
    ));
}

test.run();
