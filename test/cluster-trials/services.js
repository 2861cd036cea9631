// What the chaos run does beside GAIA. Each service works in rounds, and checks each round's result.
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { once } from 'node:events';
import { worker, write } from '../app/services/goals/support.js';
import { asBundled } from '../app/services/nm2/support.js';
import { call, TOKEN } from '../app/server/support.js';
import { answers } from '../app/support/model.js';
import { tasks } from '../app/support/project.js';
import { Commands } from './commands.js';

const JSON_BODY = { 'content-type': 'application/json' };
const WRITES_A_ROUND = 8;
const TASKS_A_ROUND = 8;
const PARALLEL_COMMANDS = 2;
const WRITER =
  'agentId: writer\ntype: react\nsystemPrompt: Work.\nmcp: { localTools: [write_file] }\n';

const upTo = (length) => Array.from({ length }, (_, index) => index + 1);

/** A `lilith serve` that is started again whenever a fault has ended it. */
function serverOf(commands, home) {
  let server;
  async function running() {
    if (server?.isStruck) await server.ended;
    else if (server) return server;
    server = commands.start(['serve', '--port', '0'], { home, env: { LILITH_TOKEN: TOKEN } });
    const died = server.ended.then(({ stderr }) => Promise.reject(new Error(stderr)));
    [server.url] = await Promise.race([once(createInterface(server.child.stdout), 'line'), died]);
    return server;
  }
  /** Undefined if a fault cut the request off. Any other failure is thrown. */
  return async (route, body) => {
    const command = await running();
    const replying = call(command.url, route, body, JSON_BODY).catch((error) => ({ body: error }));
    if (route.endsWith('write')) await commands.mayStrike({ command });
    const reply = await replying;
    if (reply.status === 200) return reply.body;
    if (command.isStruck) return undefined;
    throw new Error(`A healthy server gave ${reply.status}: ${JSON.stringify(reply.body)}`);
  };
}

/** Two servers change one user's facts. Each acknowledged value is stored once, and in order. */
function memory(commands) {
  const servers = ['left', 'right'].map((home) => ({ home, request: serverOf(commands, home) }));
  return async (round) => {
    const user = `user-${round}`;
    async function count({ home: attribute, request }) {
      const acknowledged = [];
      for (const value of upTo(WRITES_A_ROUND).map(String)) {
        const fact = { user, entity: 'count', attribute, value, text: `${attribute} is ${value}.` };
        if (await request('POST /v1/nm2/write', fact)) acknowledged.push(value);
      }
      return { attribute, acknowledged };
    }
    const written = await Promise.all(servers.map(count));
    let listing;
    while (!listing) listing = await servers[0].request(`GET /v1/memory?user=${user}&status=all`);
    for (const { attribute, acknowledged } of written) {
      const own = listing.records.filter((record) => record.attribute === attribute);
      const stored = own.sort((a, b) => a.slot_index - b.slot_index).map(({ value }) => value);
      const active = own.filter(({ status }) => status === 'active');
      const kept = stored.filter((value) => acknowledged.includes(value));
      commands.expect(`what was kept of ${user}'s writes`, kept, acknowledged);
      commands.expect(`the number of ${user}'s active values`, active.length, 1);
    }
  };
}

function nm2(commands) {
  return async (round) => {
    const flags = ['--arm', 'on', '--workers', '1', '--run-id', `nm2-${round}`];
    const { arms } = await commands.finish(['nm2', 'run', 'conflict_update', ...flags]);
    commands.expect('the trials that passed', [arms.on.passed, arms.on.trials], [1, 1]);
  };
}

/** Imports that run side by side all succeed, and each task then counts once for its rule. */
function heuristics(commands) {
  return async (round) => {
    const { project } = commands;
    const word = `riddle${round}x`;
    const ids = upTo(PARALLEL_COMMANDS).map((number) => `rule-${round}-${number}`);
    async function importRule(id, index) {
      const rule = { id, rule: `Follow ${id}.`, keywords: [index === 0 ? word : 'unused'] };
      await project.write(`${id}.json`, JSON.stringify([rule]));
      await commands.finish(['heuristics', 'import', `${id}.json`]);
    }
    await Promise.all(ids.map(importRule));
    const rows = tasks(TASKS_A_ROUND, (task) => ({ Question: `Solve ${word}, part ${task}.` }));
    await project.setTasks(rows, `${word}/metadata.jsonl`);

    const flags = ['--tools', 'read_file', '--workers', '1', '--concurrency', '2'];
    const { correct } = await commands.finish(['gaia', 'run', word, '--run-id', word, ...flags]);

    const rules = await commands.finish(['heuristics', 'export']);
    const uses = ids.map((id) => rules.find((rule) => rule.id === id)?.times_applied);
    commands.expect('the right answers', correct, TASKS_A_ROUND);
    commands.expect('the uses of the rules', uses, [TASKS_A_ROUND, 0]);
  };
}

/** Todos that are added side by side are each added, done and paid for once. */
function goals(commands) {
  return async (round) => {
    const { project } = commands;
    const goal = ['--goal-id', `goal-${round}`];
    const files = upTo(PARALLEL_COMMANDS).map((number) => `made-${round}-${number}.txt`);
    await project.write('writer.yml', WRITER);
    await commands.finish(['goal', 'create', 'Make files', ...goal]);
    await Promise.all(files.map((file) => commands.finish(['goal', 'todo', 'add', file, ...goal])));

    await commands.finish(['goal', 'run', '--config', 'writer.yml', ...goal]);

    const { quota, todos } = await commands.finish(['goal', 'status', ...goal]);
    const done = todos.filter(({ status }) => status === 'done').map(({ text }) => text);
    const made = files.filter((file) => existsSync(project.path(file)));
    commands.expect('the todos that are done', done.sort(), files);
    commands.expect('the files', made, files);
    commands.expect('the turns paid for, with the review', quota.spent, files.length + 1);
  };
}

const SERVICES = { memory, nm2, heuristics, goals };

/** Whose model call this is, and its reply. */
function replyTo(request) {
  if (request.question.includes('Solve riddle')) return ['heuristics', () => answers('42')];
  if (request.question.startsWith('{"')) return ['goals', worker((path) => [write(path)])];
  return ['nm2', asBundled];
}

/** Memory, NM2, heuristics and goals, at work side by side on one home or one cluster. */
export class Services {
  /** Each service suffers `faultCount` faults: a kill, then a clean exit, and so on. */
  constructor(world, { seed, faultCount }) {
    const commandsOf = (name, index) =>
      new Commands(world, { name, seed: seed * 10 + index, faultCount });
    this.all = Object.keys(SERVICES).map(commandsOf);
  }

  async decide(request) {
    const [service, reply] = replyTo(request);
    const node = /node-\d+/.exec(request.key)?.[0];
    await this.all.find(({ name }) => name === service).mayStrike({ node });
    return reply(request);
  }

  /** Goes on until every fault has struck, and for as long as `isWanted`. */
  async run(isWanted = () => false) {
    const counts = {};
    async function runRounds(commands) {
      const playRound = SERVICES[commands.name](commands);
      let rounds = 0;
      try {
        while (commands.hasFaultsLeft || isWanted()) await playRound(++rounds);
      } catch (error) {
        commands.problems.push(`${commands.name}: ${error.message}`);
      }
      await commands.striking;
      counts[`${commands.name} rounds`] = rounds;
      counts[`${commands.name} faults`] = commands.struck;
    }
    await Promise.all(this.all.map(runRounds));
    return { problems: this.all.flatMap(({ problems }) => problems), counts };
  }

  async close() {
    await Promise.all(this.all.map((commands) => commands.close()));
  }
}
