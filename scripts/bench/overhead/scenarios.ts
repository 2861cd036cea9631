import { RESEARCH_CALLS } from './research/script.js';
import type { Contender, ScenarioName } from './results.js';
import type { Job } from './workload.js';

export interface Scenario {
  job: Job;
  /** One round, in order. */
  contenders: Contender[];
  /** Whether all of its tasks are in flight at once. */
  isAllAtOnce?: boolean;
}

const BUSY: Job = { tasks: 2000, reads: 10, concurrency: 50, latencyMs: 0 };
const WAITING: Job = { tasks: 2000, reads: 3, concurrency: 2000, latencyMs: 1000 };

export const SCENARIOS: Record<ScenarioName, Scenario> = {
  cpu: {
    job: BUSY,
    // Lilith runs before, among and after the peers, so that a drift in the machine shows.
    contenders: [
      'lilith',
      'lilith-defaults',
      'http',
      'pi',
      'vercel-ai',
      'lilith',
      'langgraph-sqlite',
      'lilith-defaults',
      'openai-agents',
      'lilith',
      'lilith-defaults',
    ],
  },
  long: { job: { ...BUSY, tasks: 20_000 }, contenders: ['lilith'] },
  research: {
    job: { isResearch: true, tasks: 50, reads: RESEARCH_CALLS, concurrency: 8, latencyMs: 0 },
    contenders: ['lilith-defaults', 'inspect-ai', 'lilith-defaults', 'inspect-ai'],
  },
  store: {
    job: { tasks: 20, reads: 100, concurrency: 20, latencyMs: 0 },
    contenders: ['lilith', 'langgraph-sqlite', 'lilith-defaults'],
  },
  memory: {
    job: WAITING,
    contenders: ['lilith', 'langgraph-sqlite', 'lilith-defaults', 'http'],
    isAllAtOnce: true,
  },
  crowd: {
    job: { ...WAITING, tasks: 10_000, concurrency: 10_000 },
    contenders: ['lilith'],
    isAllAtOnce: true,
  },
  cluster: { job: { ...BUSY, tasks: 1000 }, contenders: ['lilith-cluster'] },
};
