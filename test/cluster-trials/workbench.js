import { readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { subjectsOf } from '../../dist/app/host/subjects.js';
import { answers, calls } from '../app/support/model.js';
import { tasks, withProject } from '../app/support/project.js';
import { startNats, startNatsCluster } from '../support/nats.js';
import { Fleet } from './fleet.js';

const MAX_TASKS = 5000;
const MS_PER_TICK = 10;

/** The CPU time that these processes have used. Only Linux tells it. */
function cpuMsOf(pids) {
  if (process.platform !== 'linux') return NaN;
  const ticksOf = (pid) => {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
    return Number(fields[11]) + Number(fields[12]);
  };
  return pids.reduce((sum, pid) => sum + ticksOf(pid), 0) * MS_PER_TICK;
}

/** Nodes, and a model that has each task call `echo` until its last turn. */
class Workbench {
  /** The present run's model calls, as `{ question, node, at }`. */
  calls = [];
  /** When the driver announced each of its results. */
  results = [];
  #runs = 0;

  constructor(fleet, model, servers) {
    Object.assign(this, { fleet, model, servers });
    const callback = () => this.results.push(performance.now());
    fleet.connection.subscribe(subjectsOf('gaia').progress('*'), { callback });
  }

  get liveNodes() {
    return this.fleet.nodes.filter(({ child }) => !child.killed);
  }

  async growTo(count) {
    while (this.liveNodes.length < count) {
      await this.fleet.add({ home: `home-${this.fleet.nodes.length}` });
    }
  }

  #cpuMs() {
    return {
      nodes: cpuMsOf(this.liveNodes.map(({ child }) => child.pid)),
      nats: cpuMsOf(this.servers.map(({ pid }) => pid)),
    };
  }

  /** Times a whole run, from its request to its report. */
  async run({ taskCount, turns, latencyMs, onCall }) {
    this.calls = [];
    this.results = [];
    this.model.requests.length = 0;
    this.model.decide = async ({ question, key, turn }) => {
      const call = { question, turn, node: key.replace('Bearer ', ''), at: performance.now() };
      this.calls.push(call);
      onCall?.(call);
      if (latencyMs > 0) await pause(latencyMs);
      return turn + 1 < turns ? calls(['echo', { number: turn }]) : answers(42);
    };
    const [before, startedAt] = [this.#cpuMs(), performance.now()];
    const report = await this.fleet.run({
      run_id: `bench-${++this.#runs}`,
      learn: false,
      limit: taskCount,
      tools: ['echo'],
      max_tool_calls: 2 * turns,
    });
    const [seconds, after] = [(performance.now() - startedAt) / 1000, this.#cpuMs()];
    if (report.correct !== taskCount) throw new Error(`Only ${report.correct} tasks were right.`);
    return { seconds, nodeCpuMs: after.nodes - before.nodes, natsCpuMs: after.nats - before.nats };
  }
}

export async function withWorkbench({ replicas, ...nodeOptions }, use) {
  const nats = await (replicas === 1 ? startNats() : startNatsCluster(replicas));
  await withProject(tasks(MAX_TASKS), async (project, model) => {
    const fleet = new Fleet(project, nats.url, nodeOptions);
    try {
      await fleet.listen();
      await use(new Workbench(fleet, model, nats.servers ?? [nats]));
    } finally {
      await fleet.close();
    }
  }).finally(nats.close);
}
