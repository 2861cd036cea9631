import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chat } from '../../../dist/agent/model/apis/chat.js';
import { StreamedText, StreamAttempt } from '../../../dist/agent/model/stream.js';
import { ANSWER, callsOf, completion, errorOf, repair, withProvider } from './provider.js';

const DONE = 'data: [DONE]\n\n';
const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;
const delta = (fields) => event({ choices: [{ index: 0, delta: fields, finish_reason: null }] });
const finish = (reason = 'stop') => event({ choices: [{ delta: {}, finish_reason: reason }] });
const words = (...pieces) => pieces.map((content) => delta({ content })).join('');
const USAGE = event({ choices: [], usage: { prompt_tokens: 120, completion_tokens: 18 } });
const whole = (...events) => ({ body: [...events, finish(), USAGE, DONE].join('') });
const refusal = (message) => ({ status: 400, body: { error: { message } } });

/** `text` is what stays on a screen, and `heard` all that was ever on it. */
function screen() {
  const seen = { text: '', heard: '' };
  seen.listener = {
    onText(text) {
      seen.text += text;
      seen.heard += text;
    },
    onTakeBack: () => (seen.text = ''),
  };
  return seen;
}

function stream(replies) {
  return withProvider(replies, async ({ ask, requests }) => {
    const seen = screen();
    return { reply: await ask(seen.listener), ...seen, requests };
  });
}

test('text is heard before the reply ends, and the reply is metered as a plain one is', async () => {
  let open;
  const begin = (response) => (open = response).write(words('Hel'));
  await withProvider([begin], async ({ ask, requests }) => {
    const onText = (text) => text === 'Hel' && open.write(whole(words('lo')).body);
    assert.equal(await ask({ onText }), repair(completion({ content: 'Hello' })));
    assert.equal(requests[0].body.stream_options, { include_usage: true });
  });
});

test('reasoning and written calls are never shown, wherever the stream is cut into pieces', () => {
  const call = '{"name": "read_file", "arguments": {"path": "hidden"}}';
  const contents = [
    '<think>hidden</think>\nIt is 杭州 😀.',
    'So. <think>hidden</think> It is `a < b` [1].',
    `Let me look.\n<tool_call>${call}</tool_call>`,
    `Let me look.\n\`\`\`json\n${call}\n\`\`\``,
    '<|channel|>analysis<|message|>hidden<|end|><|start|>assistant<|channel|>final<|message|>Yes.',
  ];
  const size = fc.integer({ min: 1, max: 9 });
  const holds = async (content, chars, bytes) => {
    const seen = screen();
    const shown = new StreamedText(seen.listener);
    const pieces = content.match(new RegExp(`[^]{1,${chars}}`, 'g'));
    const body = Buffer.from(whole(words(...pieces)).body);
    const step = bytes * 7;
    const chunks = Array.from({ length: Math.ceil(body.length / step) }, (_, index) =>
      body.subarray(index * step, (index + 1) * step),
    );
    const head = { status: 200, headers: {} };
    const { message } = repair(
      (await new StreamAttempt(chat, shown).read({ ...head, body: chunks })).body,
    );
    shown.become(message.text);
    assert.is(seen.heard, repair(completion({ content })).message.text.trim());
  };
  return fc.assert(fc.asyncProperty(fc.constantFrom(...contents), size, size, holds), {
    seed: 1,
    numRuns: 60,
  });
});

test('reasoning in fields and parts of its own is kept for the provider, and not shown', async () => {
  const thinking = (text) => ({
    content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }],
  });
  const pieces = [
    { reasoning_content: 'a' },
    { reasoning_content: 'b' },
    thinking('c'),
    thinking('d'),
  ];
  const { reply, heard } = await stream([whole(...pieces.map(delta), words('Y', 'es'))]);
  assert.is(heard, 'Yes');
  assert.equal(JSON.parse(reply.message.extra), { reasoning_content: 'ab', ...thinking('cd') });
});

const part = (fields, name, args) =>
  delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const FRAGMENTS = {
  interleaved: [
    part({ index: 0, id: 'x' }, 'read_file', ''),
    part({ index: 1, id: 'y' }, 'read_file', '{"path"'),
    part({ index: 0 }, undefined, A),
    part({ index: 1, id: '' }, '', ':"b"}'),
  ],
  'with no index': [
    part({ id: 'x' }, 'read_file', '{"path"'),
    part({}, undefined, ':"a"}'),
    part({ id: 'y' }, 'read_file', B),
  ],
  'all at index 0, with no id': [
    part({ index: 0 }, 'read_file', A),
    part({ index: 0 }, 'read_file', B),
  ],
  'with the name repeated, after empty arguments': [
    part({ index: 0, id: 'x' }, 'read_file', '{}'),
    part({ index: 0, id: 'x' }, 'read_file', '{"path"'),
    part({ index: 0, id: 'x' }, 'read_file', ':"a"}'),
    part({ index: 1, id: 'x' }, 'read_file', { path: 'b' }),
  ],
};
for (const [manner, fragments] of Object.entries(FRAGMENTS)) {
  test(`calls in fragments are put together: ${manner}`, async () => {
    const { reply } = await stream([whole(...fragments)]);
    assert.equal(
      callsOf(reply),
      [A, B].map((args) => ['read_file', JSON.parse(args)]),
    );
  });
}

test('a stream that breaks off is tried again, and no text is doubled', async () => {
  const error = event({ error: { message: 'Overloaded', code: 502 } });
  for (const ending of ['', DONE, error, 'data: {"choi\n\n' + finish()]) {
    const { heard, requests } = await stream([
      { body: words('It is') + ending },
      whole(words('It', ' is 4')),
    ]);
    assert.equal([heard, requests.length], ['It is 4', 2]);
  }
  const other = await stream([{ body: words('Perhaps') }, whole(words('It is 4'))]);
  assert.equal([other.text, other.heard], ['It is 4', 'PerhapsIt is 4']);
});

test('streams that never finish are an outage, and an error in one is that error', async () => {
  assert.is((await errorOf(stream([{ body: words('It is') }]))).kind, 'outage');
  const overflow = { body: event({ error: { message: 'context_length_exceeded' } }) };
  assert.is((await errorOf(stream([overflow]))).name, 'ContextOverflowError');
  assert.is((await errorOf(stream([refusal('No.')]))).name, 'RequestRefusedError');
});

test('a server that answers in plain JSON, or refuses to stream, still works', async () => {
  assert.is((await stream([ANSWER])).heard, 'FINAL ANSWER: 42');
  const { heard, requests } = await stream([refusal('You must be verified to stream.'), ANSWER]);
  assert.equal([heard, requests[1].body.stream], ['FINAL ANSWER: 42', undefined]);
});

test('usage and [DONE] end a stream that gives no finish_reason', async () => {
  const { reply, requests } = await stream([{ body: words('It is', ' 4') + USAGE + DONE }]);
  assert.equal([reply.message.text, reply.flaw, requests.length], ['It is 4', undefined, 1]);
});

test('the choices of a stream are not mixed', async () => {
  const second = (content) => event({ choices: [{ index: 1, delta: { content } }] });
  const { reply, heard } = await stream([
    whole(second('No'), words('Ye'), second('pe'), words('s')),
  ]);
  assert.equal([reply.message.text, heard], ['Yes', 'Yes']);
});

test('a server that serves a model only as a stream is asked for one from then on', () =>
  withProvider(
    [refusal('enable_thinking must be set to false for non-streaming calls'), whole(words('Hi'))],
    async ({ ask, requests }) => {
      await ask();
      assert.is((await ask()).message.text, 'Hi');
      assert.equal(
        requests.map(({ body }) => body.stream),
        [undefined, true, true],
      );
    },
  ));

test('a server that refuses stream_options is not sent them again, and usage is estimated', () =>
  withProvider(
    [refusal('Unknown field: stream_options'), { body: words('Hi') + finish().trim() }],
    async ({ ask, requests }) => {
      await ask(screen().listener);
      assert.is((await ask(screen().listener)).usage.unmeteredCalls, 1);
      assert.equal(
        requests.map(({ body }) => [body.stream, 'stream_options' in body]),
        [
          [true, true],
          [true, false],
          [true, false],
        ],
      );
    },
  ));

test.run();
