import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withServer } from '../../../support/server.js';
import { sharedPath, testIf } from '../../../support/shared.js';
import { withProject } from '../../support/project.js';

const PROGRAM = process.env.LLAMA_SERVER;
const NOISE_MODEL = sharedPath('tools/noise-model.mjs');
const FLAGS = '--host 127.0.0.1 --port 0 --jinja -c 8192 -np 1 -t 1'.split(' ');

const withLlama = PROGRAM
  ? testIf(test, existsSync(NOISE_MODEL), '../shared/tools/noise-model.mjs is absent')
  : testIf(test, false, 'LLAMA_SERVER does not name a llama-server');

function addressOf(server) {
  return new Promise((resolve, reject) => {
    const log = [];
    createInterface(server.stderr).on('line', (line) => {
      log.push(line);
      const [, url] = /server is listening on (\S+)/.exec(line) ?? [];
      if (url) resolve(url);
    });
    server.on('error', reject).on('close', () => reject(new Error(log.join('\n'))));
  });
}

async function withLlamaServer(project, use) {
  const weights = project.path('noise.gguf');
  execFileSync(process.execPath, [NOISE_MODEL, weights]);
  const server = spawn(PROGRAM, ['-m', weights, ...FLAGS], { stdio: ['ignore', 'ignore', 'pipe'] });
  const url = await addressOf(server);
  const closed = once(server, 'close');
  try {
    return await use(url);
  } finally {
    server.kill('SIGKILL');
    await closed;
  }
}

/** Passes everything on, but renames calls of the web tools: noise must not reach the network. */
function relayTo(url, exchanges) {
  return async (request, response, body) => {
    const headers = { 'content-type': 'application/json' };
    const reply = await fetch(url + request.url, { method: 'POST', headers, body });
    const text = await reply.text();
    exchanges.push({ request: JSON.parse(body), status: reply.status, text });
    response.writeHead(reply.status, headers);
    response.end(
      text.replace(
        /web_search|fetch_url|wikipedia|wayback|arxiv_search|crossref_search|youtube_|inspect_image|transcribe_audio/g,
        'offline',
      ),
    );
  };
}

const hasToolResult = ({ request }) => request.messages.some(({ role }) => role === 'tool');

for (const toolChoice of ['auto', 'required']) {
  withLlama(`a run on a real llama-server completes, with tool_choice ${toolChoice}`, () =>
    withProject([], async (project) => {
      const agent = { max_output_tokens: 400, options: { seed: 2, tool_choice: toolChoice } };
      await project.write('lilith.yml', JSON.stringify({ models: { agent } }));
      await project.installPython();
      const exchanges = [];
      // One task of each level of the sample, with the default tools.
      const command = ['gaia', 'run', '--limit', '3', '--concurrency', '1', '--json'];

      const { code, stderr, json } = await withLlamaServer(project, (llama) =>
        withServer(relayTo(llama, exchanges), (url) =>
          project.lilith(command, { env: { OPENAI_BASE_URL: `${url}/v1` } }),
        ),
      );

      assert.is(code, 0, stderr);
      // The server gives no usage for noise that it cannot parse as a call.
      const unparsed = exchanges.filter(({ text }) => text.includes('Failed to parse input'));
      assert.equal([json.finished, json.total, json.unmetered_calls], [true, 3, unparsed.length]);
      assert.ok(exchanges.filter(hasToolResult).some(({ status }) => status === 200));
      // Noise may outgrow the context or hold no answer. Nothing else may go wrong.
      for (const { status, text } of exchanges) {
        if (status !== 200) assert.match(text, /exceed_context_size_error|Failed to parse input/);
      }
      for (const { status, error } of json.tasks) {
        if (status !== 'answered') assert.match(error, 'gave no answer');
      }
    }),
  );
}

test.run();
