import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadConfig, loadFrom } from './support.js';

const REACT = 'type: react\nsystemPrompt: Work.\n';
const SIMPLE = '{type: simple, systemPrompt: Work.}';

const EVERY_KEY = `
agentId: lead
name: 助手
description: Leads
type: react
systemPrompt: Use Bash.
model:
  provider: DeepSeek
  name: deep-1
  temperature: 0.7
  maxTokens: 4096
  timeout: 600
  contextWindow: 64000
  conversation: true
  maxHistoryTokens: 9000
react: {maxSteps: 20, toolTimeout: 30, thinkTimeout: 120, observationEnabled: true, verbose: false}
subAgents:
  code-agent:
    config: agents/missing.yml
    inline: {type: react, systemPrompt: Mine., mcp: {localTools: [ReadFile, terminate]}}
  writer: {config: agents/writer.yml, tool: call_pen, description: Writes, tags: [prose]}
  unlisted: {skill: web-agent}
mcp:
  localTools: [call_code, call_pen, call_shell, Bash, WebFetch, KBAdd, OCR, git_log, terminate]
  onlineTool: {maps: [route]}
  policy: {mode: intelligence, retryOnFail: 1}
app:
  mcp:
    custom:
      nodes:
        maps:
          url: https://maps.example/
          endpoint: /mcp
          headers: {Authorization: "Bearer \${MAPS_TOKEN}"}
          timeout: 30
guard: {validator: "len(x) > 10", retry: 1, fallback: last, maxOutputLength: 0}
memory: {enabled: yes, strategy: local, size: "5", ttl: 60}
runtime: {engine: cek, costBudget: 0.5, maxSteps: 100}
rag: {enabled: false}
`;

test('a file with every key loads, and no secret gets into the catalogue', async () => {
  const { root, skill, user, catalogue, said } = await loadFrom(
    {
      'home/agent-config.yml': `\uFEFF${EVERY_KEY.replaceAll('\n', '\r\n')}`,
      'home/agents/writer.yml': SIMPLE,
    },
    { variables: { DEEPSEEK_API_KEY: 'secret-1', MAPS_TOKEN: 'secret-2' } },
  );

  assert.equal(root.tools, ['run_shell', 'fetch_url', 'kb_add', 'ocr', 'git_log', 'terminate']);
  assert.equal(
    root.delegates.map(({ tool, skill }) => `${tool} ${skill}`),
    ['call_code code-agent', 'call_pen writer', 'call_shell shell-agent'],
  );
  assert.is(skill('code-agent').instructions, 'Mine.');
  assert.equal(skill('writer').tags, ['prose']);
  assert.equal([root.model.provider, root.model.timeoutSeconds], ['deepseek', 120]);
  assert.equal(root.recall, { size: 5, seconds: 60 });
  assert.equal(root.mcpTools, [{ server: 'maps', only: ['route'] }]);
  assert.is(user.mcpServers.maps.url, 'https://maps.example/mcp');
  assert.is(user.mcpServers.maps.headers.Authorization, 'Bearer secret-2');
  assert.not.match(JSON.stringify(catalogue) + said, 'secret');
  assert.match(said, /agent-config.yml:\d+: runtime.costBudget: a model has no prices/);
});

test("the folder's file comes before the home's, and a flag before both", async () => {
  const named = (name) => `agentId: ${name}\n${REACT}`;
  const home = { 'home/agent-config.yml': named('home'), 'other.yml': named('flag') };
  const both = { ...home, 'work/agent-config.yml': named('folder') };

  assert.is((await loadFrom(home)).root.name, 'home');
  assert.is((await loadFrom(both)).root.name, 'folder');
  assert.is((await loadFrom(both, { config: '../other.yml' })).root.name, 'flag');
  assert.match((await loadFrom(both, { config: 'no.yml' }).catch((e) => e)).message, 'no.yml');
});

test("a provider that is not set up gives way to the user's model, and says so", async () => {
  const { root, said } = await loadConfig(`${REACT}model: {provider: zhipu, name: glm}`);

  assert.equal([root.model.provider, root.model.name], [undefined, undefined]);
  assert.match(said, /:3: model.provider: ZHIPU_API_KEY is not set/);
});

test('a server in lilith.yml becomes a skill, unless its variable is missing', async () => {
  const { skill, user, said } = await loadFrom({
    'home/lilith.yml': `mcpServers:
      notes: {command: notes, args: [--port, 80], env: {MODE: "\${MODE:-quiet}"}}
      mail: {url: "https://mail.example", headers: {Key: "\${MAIL_KEY}"}}`,
  });

  assert.equal(skill('notes').mcpTools, [{ server: 'notes' }]);
  assert.equal(user.mcpServers.notes.args, ['--port', '80']);
  assert.equal(user.mcpServers.notes.env, { MODE: 'quiet' });
  assert.is(skill('mail'), undefined);
  assert.match(said, 'MAIL_KEY');
});

test("with no model of the user's own, the top agent's serves the others", async () => {
  const yaml = `${REACT}model: {provider: ollama, name: qwen}`;
  const modelWith = async (variables) =>
    (await loadConfig(yaml, { variables })).skill('web-agent').model;

  assert.match(JSON.stringify(await modelWith({})), '"provider":"ollama","name":"qwen"');
  assert.is((await modelWith({ LILITH_MODEL: 'mine' })).name, undefined);
});

test('a key that would have no effect is a warning with its line', async () => {
  const lines = [
    'prompt: Rest.',
    'model: {conversation: false, maxHistoryTokens: 9}',
    'guard: {retry: 2}',
    'memory: {size: 5}',
    'mcpServers: {a: {url: "https://a.example"}}',
    'subAgents: {a: {skill: web-agent}}',
  ];
  const { said } = await loadConfig(['type: simple', 'systemPrompt: Work.', ...lines].join('\n'));

  lines.forEach((line, index) => assert.match(said, `:${index + 3}: ${line.split(':')[0]}`));
});

const nested = (depth) =>
  depth === 0 ? SIMPLE : `{type: chain, chain: {steps: [${nested(depth - 1)}]}}`;
const ALIAS_BOMB = [...'bcdefgh'].reduce(
  (text, name, index) => `${text}${name}: &${name} [${Array(9).fill(`*${'abcdefg'[index]}`)}]\n`,
  'a: &a [x]\n',
);

const FAULTS = [
  ['an unknown key', `${REACT}react:\n  maxStep: 3`, /:4: react.maxStep/],
  ['a value out of range', `${REACT}react:\n  maxSteps: 0`, /:4: react.maxSteps/],
  ['an unknown provider', `${REACT}model:\n  provider: acme`, /:4: model.provider.*ollama/],
  ['an unknown tool', `${REACT}mcp:\n  localTools:\n    - Bash\n    - Bsh`, /:6: .*named Bsh/],
  ['an unknown server', `${REACT}mcp:\n  onlineTool:\n    maps: [a]`, /:5: .*no MCP server/],
  ['an unknown skill', `${REACT}subAgents:\n  a:\n    skill: b`, /:5: .*no skill named b/],
  ['a missing file', `${REACT}subAgents:\n  a:\n    config: a.yml`, /:5: .*a.yml is no file/],
  ['a missing prompt', `${REACT}subAgents:\n  a:\n    inline: {type: react}`, /:5: .*systemPrompt/],
  ['an unknown tag', 'type: simple\nsystemPrompt: !include a.txt', /:2: .*!include/],
  ['a missing type', 'systemPrompt: Work.', /:1: type: is required/],
  ['a server with no program', `${REACT}mcpServers:\n  a: {args: [b]}`, /:4: .*a command or/],
  ['code as a validator', `${REACT}guard:\n  validator: eval(x)`, /:4: .*never run as code/],
  ['one parallel agent', `type: parallel\nparallel:\n  agents: [${SIMPLE}]`, /:3: .*needs 2/],
  ['a cycle of files', `${REACT}subAgents:\n  a: {config: agent-config.yml}`, /:4: .*cycle/],
  ['a cycle of skills', `${REACT}subAgents:\n  a: {skill: assistant}`, /:4: .*cycle/],
  [
    'a cycle of aliases',
    `${REACT}subAgents: &all\n  a: {inline: {subAgents: *all}}`,
    /:4: .*cycle/,
  ],
  ['nesting too deep', nested(13), /:1: .*over 12 deep/],
  ['nesting too deep by name', nested(11).replace(SIMPLE, 'researcher'), /:\d+: .*over 12 deep/],
  ['an alias bomb', ALIAS_BOMB, /:\d: Excessive alias count/],
];

for (const [fault, yaml, message] of FAULTS) {
  test(`${fault} is an error with its file and line`, async () => {
    const error = await loadConfig(yaml).catch((thrown) => thrown);

    assert.is(error.name, 'InputError');
    assert.match(error.message, new RegExp(`agent-config.yml${message.source}`));
  });
}

test('SKILL.md folders become skills, and a broken one stops nothing', async () => {
  const { skill, said } = await loadFrom({
    'home/skills/tidy/skill.md':
      '---\nname: tidy\nargument-hint: [a] [b]\ndescription: Use when: untidy\n---\nTidy up.',
    'work/.claude/skills/ship/SKILL.md':
      '\uFEFF---\r\ndescription: Ships\r\nallowed-tools: Grep, Bash(git add:*) Task\r\n---\r\nShip.',
    'work/.agents/skills/bad/SKILL.md': '---\ndescription: Bad\nallowed-tools: 5\n---\n',
    'work/skills/bare/SKILL.md': '# No front matter',
    'work/skills/thief/SKILL.md': '---\nname: code-agent\ndescription: Mine\n---\n',
  });

  assert.is(skill('tidy').description, 'Use when: untidy');
  assert.match(skill('tidy').instructions, /^Tidy up\./);
  assert.equal(skill('ship').tools, ['read_file', 'list_files', 'search_content', 'run_shell']);
  assert.equal(skill('ship').commands, ['git add', 'git add *']);
  assert.is.not(skill('code-agent').description, 'Mine');
  for (const place of [
    'ship/SKILL.md:3',
    'bad/SKILL.md:3',
    'bare/SKILL.md:1',
    'thief/SKILL.md:2',
  ]) {
    assert.match(said, place);
  }
});

test.run();
