import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { callsOf, completion, repair } from '../provider.js';

const says = (content, request) => repair(completion({ content }), request);

// The path looks like a number, which only the schema can tell from one.
const READ = ['read_file', { path: '12', limit: 3 }];
const ARGS = '{"path": "12", "limit": 3}';
const CALL = `{"name": "read_file", "arguments": ${ARGS}}`;
const HERMES = `<tool_call>\n${CALL}\n</tool_call>`;
const FENCE = '```';

const TEMPLATES = {
  Hermes: HERMES,
  'Hermes without its closing tag': `<tool_call>${CALL}`,
  'Hermes in a fence': `${FENCE}xml\n${HERMES}\n${FENCE}`,
  'Qwen3-Coder':
    '<tool_call>\n<function=read_file>\n<parameter=path>\n12\n</parameter>\n<parameter=limit>\n3\n</parameter>\n</function>\n</tool_call>',
  GLM: '<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>12</arg_value>\n<arg_key>limit</arg_key>\n<arg_value>3</arg_value>\n</tool_call>',
  'Llama python_tag': `<|python_tag|>{"type": "function", "name": "read_file", "parameters": ${ARGS}}<|eom_id|>`,
  'Llama built-in': '<|python_tag|>read_file.call(path="12", limit=3)',
  'Llama function': `<function=read_file>${ARGS}</function>`,
  'Mistral list': `[TOOL_CALLS] [${CALL}]`,
  'Mistral ARGS': `[TOOL_CALLS]read_file[ARGS]${ARGS}`,
  'DeepSeek V3': `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n${FENCE}json\n${ARGS}\n${FENCE}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  'DeepSeek V3.1': `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  'DeepSeek DSML':
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">\n<｜DSML｜parameter name="path" string="true">12</｜DSML｜parameter>\n<｜DSML｜parameter name="limit" string="false">3</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>${ARGS}<|tool_call_end|><|tool_calls_section_end|>`,
  harmony: `<|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>${ARGS}<|call|>`,
  'harmony, recipient first': `<|start|>assistant to=functions.read_file<|channel|>commentary json<|message|>${ARGS}`,
  invoke:
    '<function_calls>\n<invoke name="read_file">\n<parameter name="path">12</parameter>\n<parameter name="limit">3</parameter>\n</invoke>\n</function_calls>',
  'a Python list': "[read_file(path='12', limit=3)]",
  Gemma: `${FENCE}tool_code\nread_file(path="12", limit=3)\n${FENCE}`,
  'bare JSON': CALL,
  'fenced JSON': `${FENCE}json\n${CALL}\n${FENCE}`,
  "OpenAI's own JSON": JSON.stringify({
    tool_calls: [{ function: { name: 'read_file', arguments: ARGS } }],
  }),
};

for (const [template, text] of Object.entries(TEMPLATES)) {
  test(`a call written as ${template} runs: alone, after prose and twice`, () => {
    assert.equal(callsOf(says(text)), [READ]);
    const reply = says(`I'll look.\n${text}\n${text}`);
    assert.equal(callsOf(reply), [READ, READ]);
    assert.equal([reply.message.text, reply.flaw], ["I'll look.", undefined]);
  });

  test(`a call written as ${template} does not run if cut off or not offered`, () => {
    const cut = says(text.slice(0, text.lastIndexOf('3')));
    assert.equal([cut.message.calls, cut.flaw], [[], 'unreadable-call']);
    assert.equal(callsOf(says(text.replace('read_file', 'erase_disk'))), []);
  });

  test(`a call written as ${template} is no answer when no tools are on offer`, () => {
    const { message, flaw } = says(text, { tools: undefined });
    assert.equal([message.calls, flaw], [[], 'unreadable-call']);
  });
}

test('a Python list may hold several calls', () => {
  const reply = says('[read_file(path="12", limit=3), run_python(code="x = f(a=None)")]');
  assert.equal(callsOf(reply), [READ, ['run_python', { code: 'x = f(a=None)' }]]);
});

test("markup inside a call's arguments stays there", () => {
  const code = `print('<think>a</think> ${HERMES} FINAL ANSWER: 1')`;
  const text = `Go. <tool_call>${JSON.stringify({ name: 'run_python', arguments: { code } })}</tool_call>`;
  assert.equal(callsOf(says(text)), [['run_python', { code }]]);
});

test('a result and an answer that the model made up after its call are dropped', () => {
  const reply = says(`Let me see.\n${HERMES}\n<tool_response>7</tool_response>\nFINAL ANSWER: 7`);
  assert.equal([callsOf(reply), reply.message.text], [[READ], 'Let me see.']);
});

test('a sound call does not run without the broken one after it', () => {
  assert.is(says(`${HERMES}\n<tool_call>{"name": "read_`).flaw, 'unreadable-call');
});

const ANSWERS = [
  `FINAL ANSWER: ${CALL}`,
  `FINAL ANSWER:\n${FENCE}json\n${CALL}\n${FENCE}`,
  `Qwen writes:\n${HERMES}\nFINAL ANSWER: XML`,
  `Qwen writes:\n${FENCE}\n${HERMES}\n${FENCE}\nand waits.`,
  `Write \`<tool_call>${CALL}</tool_call>\``,
  'The <tool_call> tag wraps a call to read_file.',
  '[TOOL_CALLS] is the token.\nFINAL ANSWER: Mistral',
  `I sent ${CALL} and got nothing.`,
  'read_file(path="a") gave nothing.',
  `Try this:\n${FENCE}python\nread_file(path="a")\n${FENCE}`,
  '{"name": "read_file"}',
  '{"name": "Ada", "arguments": {}}',
  '{"name": "read_file", "description": "Reads.", "parameters": {}}',
  '[1, 2, 3]',
  'The `<think>` and `</think>` tags hold reasoning.',
];

for (const text of ANSWERS) {
  test(`an ordinary answer stays whole: ${JSON.stringify(text)}`, () => {
    const { message, flaw } = says(text);
    assert.equal([message.text, message.calls, flaw], [text, [], undefined]);
  });
}

test('with no tools on offer, a call after prose is no answer, and talk of calls is one', () => {
  const flawOf = (text) => says(text, { tools: undefined }).flaw;
  assert.is(flawOf(`One more look. ${HERMES}`), 'unreadable-call');
  for (const text of ANSWERS.filter((answer) => !answer.includes('"Ada"'))) {
    assert.is(flawOf(text), undefined, text);
  }
});

test.run();
