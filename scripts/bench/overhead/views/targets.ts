import {
  cpuMsPerStep,
  figureOf,
  memoryKbPerTask,
  storeKbPerStep,
  type Figure,
} from '../figures.js';
import type { Contender, Measurement, Results, ScenarioName } from '../results.js';
import { SCENARIOS } from '../scenarios.js';
import { formatNumber, table } from './markdown.js';

const PEERS_WITHOUT_STORE: Contender[] = ['pi', 'vercel-ai', 'openai-agents'];

interface Target {
  measure: string;
  /** NaN if it was not measured at its full size. */
  ratio: number;
  /** A ratio that is so many "times less" is better high, and one of "times" is better low. */
  unit: 'times less' | 'times';
  required: number;
  aim?: number;
}

function targetsOf({ scenarios, help }: Results): Target[] {
  const fullRuns = (name: ScenarioName): Measurement[] | undefined => {
    const { tasks, reads } = SCENARIOS[name].job;
    return scenarios[name]?.filter(({ job }) => job.tasks === tasks && job.reads === reads);
  };
  const lead = (name: ScenarioName, figure: Figure, peer: Contender): number =>
    figureOf(figure, peer, fullRuns(name)) / figureOf(figure, 'lilith', fullRuns(name));
  const cpuIn = (name: ScenarioName): number => figureOf(cpuMsPerStep, 'lilith', fullRuns(name));

  return [
    {
      measure: 'CPU a step, against LangGraph with SQLite',
      ratio: lead('cpu', cpuMsPerStep, 'langgraph-sqlite'),
      unit: 'times less',
      required: 4,
      aim: 8,
    },
    {
      measure: 'CPU a step, against the best of pi, Vercel AI and OpenAI Agents',
      ratio: Math.min(...PEERS_WITHOUT_STORE.map((peer) => lead('cpu', cpuMsPerStep, peer))),
      unit: 'times less',
      required: 1,
      aim: 2,
    },
    {
      measure: 'Store a step at 100 steps, against LangGraph with SQLite',
      ratio: lead('store', storeKbPerStep, 'langgraph-sqlite'),
      unit: 'times less',
      required: 40,
      aim: 75,
    },
    {
      measure: 'Memory a task with 2,000 in flight, against LangGraph with SQLite',
      ratio: lead('memory', memoryKbPerTask, 'langgraph-sqlite'),
      unit: 'times less',
      required: 2,
      aim: 3,
    },
    {
      measure: 'CPU a step with 10,000 in flight, against 2,000',
      ratio: cpuIn('crowd') / cpuIn('memory'),
      unit: 'times',
      required: 1.3,
    },
    {
      measure: 'CPU a step in a run of 20,000, against 2,000',
      ratio: cpuIn('long') / cpuIn('cpu'),
      unit: 'times',
      required: 1.3,
    },
    {
      measure: '`lilith --help`, against `node -e 0`',
      ratio: help ? help.lilithMs / help.nodeMs : NaN,
      unit: 'times',
      required: 3,
      aim: 2,
    },
  ];
}

function reaches({ ratio, unit }: Target, bound: number): boolean {
  return unit === 'times less' ? ratio >= bound : ratio <= bound;
}

function verdictOn(target: Target): string {
  if (!reaches(target, target.required)) return '**short of the requirement**';
  return reaches(target, target.aim ?? target.required) ? 'met' : '**short of the aim**';
}

function measuredTargets(results: Results): Target[] {
  return targetsOf(results).filter(({ ratio }) => !Number.isNaN(ratio));
}

export function missesRequirement(results: Results): boolean {
  return measuredTargets(results).some((target) => !reaches(target, target.required));
}

export function targetsTable(results: Results): string | undefined {
  const rows = measuredTargets(results).map((target) => [
    target.measure,
    `${formatNumber(target.ratio)} ${target.unit}`,
    target.required,
    target.aim ?? '',
    verdictOn(target),
  ]);
  if (rows.length === 0) return undefined;
  return table([['Measure', 'Lilith', 'Required', 'Aim', 'Verdict'], ...rows]);
}
