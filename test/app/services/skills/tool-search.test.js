import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadAgents } from '../../../../dist/app/services/agents/load.js';
import { sharedAssistant } from '../assistant/support.js';
import { calls, says, turns } from '../../support/model.js';

const rig = sharedAssistant(test);

/** Model-labelled: a query, and what should be among its first three results. */
const CASES = [
  ['change a line in a file', 'edit_file'],
  ['what did I commit last week', 'git_log'],
  ['where is this function defined', 'code_search'],
  ['run a terminal command', 'run_shell'],
  ['remind me every morning', 'schedule_create'],
  ['extract text from a scanned image', 'ocr'],
  ['turn markdown into a PDF', 'doc_gen'],
  ['how much RAM does this computer have', 'system_info'],
  ['ReadFile', 'read_file'],
  ['KBSearch', 'kb_search'],
  ['show my to-do list', 'task_list'],
  ['记住我的生日', 'memory_store'],
  ['截个图', 'screenshot'],
  ['文件操作', 'read_file|write_file|edit_file|list_files'],
  ['运行单元测试', 'run_tests'],
  ['提交代码', 'git_commit'],
  ['上网搜一下', 'web_search'],
  ['明天早上提醒我', 'schedule_create'],
  ['帮我截个屏幕截图', 'screenshot'],
  ['在知识库里检索', 'kb_search'],
  ['用浏览器点击按钮', 'browser'],
  ['忘掉我说过的话', 'memory_forget'],
  ['读论文', 'paper-reader'],
];

test('ToolSearch ranks for English and Chinese, and adds no tool to the prompt', async () => {
  const { model, project, assistant } = rig();
  process.env.LILITH_HOME = project.env.LILITH_HOME;
  const { catalogue } = await loadAgents();
  const queries = [...CASES.map(([query]) => query), 'zzz'];
  model.decide = turns(calls(...queries.map((query) => ['ToolSearch', { query }])), says('Done.'));

  const place = { folder: project.folder, origin: { kind: 'ask', id: 'a' }, unapproved: 'deny' };
  await assistant.run({ ...place, catalogue, name: 'search', task: 'Find.' });

  const missed = CASES.flatMap(([query, wanted], index) => {
    const first = model.results[index].split('\n').slice(0, 3);
    const isFound = first.some((line) => new RegExp(`^(${wanted}) `).test(line));
    return isFound ? [] : [`${query}: ${first.map((line) => line.split(' ')[0])}`];
  });
  assert.equal(missed, []);
  assert.match(model.results[0], 'edit_file (tool; use call_code)');
  assert.match(model.results.at(-1), /^Nothing matches.*code-agent/);
  assert.equal(model.requests.at(-1).tools, model.requests[0].tools);
});

test.run();
