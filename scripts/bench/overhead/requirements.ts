import {
  cpuMsPerStep,
  cpuMsPerTask,
  figureOf,
  memoryKbPerTask,
  privateMb,
  storeKbPerStep,
  type Figure,
} from './figures.js';
import type { Contender, Measurement, Results, ScenarioName } from './results.js';
import { SCENARIOS } from './scenarios.js';

const PEERS_WITHOUT_STORE: Contender[] = ['pi', 'vercel-ai', 'openai-agents'];

interface Requirement {
  measure: string;
  /** Lilith's cost over what it is compared with. NaN if it was not measured at its full size. */
  ratio: number;
  maxRatio: number;
}

function requirementsOf({ scenarios, help }: Results): Requirement[] {
  const fullRuns = (name: ScenarioName): Measurement[] | undefined => {
    const { tasks, reads } = SCENARIOS[name].job;
    return scenarios[name]?.filter(({ job }) => job.tasks === tasks && job.reads === reads);
  };
  const against = (
    peer: Contender,
    name: ScenarioName,
    figure: Figure,
    own: Contender = 'lilith',
  ): number => figureOf(figure, own, fullRuns(name)) / figureOf(figure, peer, fullRuns(name));
  const cpuIn = (name: ScenarioName): number => figureOf(cpuMsPerStep, 'lilith', fullRuns(name));
  const memoryIn = (name: ScenarioName): number => figureOf(privateMb, 'lilith', fullRuns(name));

  return [
    {
      measure: 'CPU a step, against LangGraph with SQLite',
      ratio: against('langgraph-sqlite', 'cpu', cpuMsPerStep),
      maxRatio: 1 / 4,
    },
    {
      measure: 'CPU a step, against the best of pi, Vercel AI and OpenAI Agents',
      ratio: Math.max(...PEERS_WITHOUT_STORE.map((peer) => against(peer, 'cpu', cpuMsPerStep))),
      maxRatio: 1,
    },
    {
      measure: 'CPU a step with the defaults, against LangGraph with SQLite',
      ratio: against('langgraph-sqlite', 'cpu', cpuMsPerStep, 'lilith-defaults'),
      maxRatio: 1 / 3,
    },
    {
      measure: 'CPU of the research task, against Inspect AI',
      ratio: against('inspect-ai', 'research', cpuMsPerTask, 'lilith-defaults'),
      maxRatio: 1,
    },
    {
      measure: 'Store a step at 100 steps, against LangGraph with SQLite',
      ratio: against('langgraph-sqlite', 'store', storeKbPerStep),
      maxRatio: 1 / 40,
    },
    {
      measure: 'Memory a task with 2,000 in flight, against LangGraph with SQLite',
      ratio: against('langgraph-sqlite', 'memory', memoryKbPerTask),
      maxRatio: 1 / 2,
    },
    {
      measure: 'CPU a step with 10,000 in flight, against 2,000',
      ratio: cpuIn('crowd') / cpuIn('memory'),
      maxRatio: 1.3,
    },
    {
      measure: 'CPU a step in a run of 20,000, against 2,000',
      ratio: cpuIn('long') / cpuIn('cpu'),
      maxRatio: 1.3,
    },
    {
      measure: 'Peak private memory in a run of 20,000, against 2,000',
      ratio: memoryIn('long') / memoryIn('cpu'),
      maxRatio: 1.5,
    },
    {
      measure: '`lilith --help`, against `node -e 0`',
      ratio: help ? help.lilithMs / help.nodeMs : NaN,
      maxRatio: 3,
    },
  ];
}

/** One line for each figure that is over its limit, and so fails the benchmark. */
export function missedRequirements(results: Results): string[] {
  return requirementsOf(results)
    .filter(({ ratio, maxRatio }) => ratio > maxRatio)
    .map(
      ({ measure, ratio, maxRatio }) =>
        `${measure}: ${ratio.toPrecision(3)} times, and the limit is ${Number(maxRatio.toPrecision(3))}.`,
    );
}
