import { answers, calls, says } from '../../../support/model.js';
import { withProject } from '../../../support/project.js';

export const LINES = 100;

/** Lines of 2 KB, each of which starts with its number. Only the second holds a fact. */
export const LONG_FILE = Array.from({ length: LINES }, (_, index) => {
  const fact = index === 1 ? 'The vault code is 7391.' : '';
  return `${`Line ${index + 1}. ${fact}`.padEnd(1999, ' and so on')}\n`;
}).join('');

export const readLine = (offset) => ['read_file', { path: 'long.txt', offset, limit: 1 }];

/** The last line that an agent has read. Counting its turns would not do: they get compacted. */
export const lineOf = ({ results }) => Number(/Line (\d+)\./.exec(results.at(-1))?.[1] ?? 0);

/** An agent that reads `count` lines, one a turn, and then does as `then` says. */
export function readsLines(count, then = () => answers('42')) {
  return (request) =>
    request.tools && lineOf(request) < count ? calls(readLine(lineOf(request) + 1)) : then(request);
}

export const saysJson = (value) => says(JSON.stringify(value));

/** Gives these replies one after another, and then the last for ever. */
export function inOrder(...replies) {
  return () => (replies.length > 1 ? replies.shift() : replies[0]);
}

const wordIn = (names, text) => names.find((name) => text.includes(`<${name}>`));

/**
 * One run with a task for each case, since a command is slow to start. A case has the agent's
 * `decide`, its helpers' `advise`, and `children`, which maps each errand to its own `decide`.
 */
export async function runCases(cases, { flags = [], config, prepare } = {}) {
  const names = Object.keys(cases);
  const children = Object.assign({}, ...names.map((name) => cases[name].children));
  const rows = names.map((name) => ({
    task_id: name,
    Question: `What is <${name}>?`,
    Level: cases[name].level ?? 2,
    'Final answer': '42',
    file_name: 'long.txt',
  }));
  const run = {};
  await withProject(rows, async (project, model) => {
    await project.write('data/long.txt', LONG_FILE);
    if (config) await project.write('lilith.yml', config);
    await prepare?.(project);
    const caseOf = ({ question }) => cases[wordIn(names, question)];
    model.decide = (request) =>
      (caseOf(request)?.decide ?? children[request.question] ?? (() => says('ok')))(request);
    model.advise = (request) => caseOf(request)?.advise?.(request) ?? says('Noted.');

    const { code, json, stderr } = await project.run(['--no-heuristics', ...flags]);
    if (code !== 0) throw new Error(stderr);
    Object.assign(run, { report: json, stderr, requests: model.requests });
    for (const name of names) {
      const isOwn = ({ question }) => question.includes(`<${name}>`);
      const [requests, helped] = [model.requests, model.helperRequests].map((all) =>
        all.filter(isOwn),
      );
      run[name] = { ...(await project.detail(name)), requests, helped };
    }
  });
  return run;
}

/** Starts the work when a test first needs it. */
export function lazily(work) {
  let result;
  return () => (result ??= work());
}

export const eventsOf = ({ trace }, kind) => trace.filter((event) => event.kind === kind);
