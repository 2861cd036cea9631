import { z } from 'zod';
import { Job } from './workload.js';

export const CONTENDERS = {
  lilith: 'Lilith',
  'lilith-defaults': 'Lilith with its defaults',
  'lilith-cluster': 'Lilith on a cluster',
  'langgraph-sqlite': 'LangGraph with SQLite',
  pi: 'pi',
  'vercel-ai': 'Vercel AI',
  'openai-agents': 'OpenAI Agents',
  'inspect-ai': 'Inspect AI',
  http: 'Bare HTTP loop',
};
export type Contender = keyof typeof CONTENDERS;
export const Contender = z.enum(Object.keys(CONTENDERS) as Contender[]);

/** The contenders that need npm packages of their own. */
export const FRAMEWORKS: Contender[] = ['langgraph-sqlite', 'pi', 'vercel-ai', 'openai-agents'];

export const ScenarioName = z.enum([
  'cpu',
  'store',
  'memory',
  'crowd',
  'long',
  'research',
  'cluster',
]);
export type ScenarioName = z.infer<typeof ScenarioName>;

export const Measurement = z.object({
  contender: Contender,
  job: Job,
  cpuMs: z.number(),
  wallMs: z.number(),
  peakBytes: z.number(),
  privateBytes: z.number().optional(),
  /** The peak of the same contender on one task. */
  basePeakBytes: z.number().optional(),
  storeBytes: z.number(),
  /** The store, and also any workspaces and reports. */
  diskBytes: z.number(),
  helperCalls: z.int(),
  /** The one-minute load average at the run's end, its own included. */
  load: z.number(),
  /** `cpuMs` is then the node's. `appends` counts the journal's messages. */
  cluster: z
    .object({ natsCpuMs: z.number(), clientCpuMs: z.number(), appends: z.int() })
    .optional(),
});
export type Measurement = z.infer<typeof Measurement>;

export const Results = z.object({
  machine: z.string(),
  /** The version of each of the peers' packages. */
  peers: z.record(z.string(), z.string()),
  scenarios: z.partialRecord(ScenarioName, z.array(Measurement)),
  /** Median wall times of `lilith --help` and `node -e 0`. */
  help: z.object({ lilithMs: z.number(), nodeMs: z.number() }).optional(),
});
export type Results = z.infer<typeof Results>;

/** NaN if there are none. */
export function median(values: number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  const at = (index: number): number => sorted[Math.floor(index)] ?? NaN;
  return (at((sorted.length - 1) / 2) + at(sorted.length / 2)) / 2;
}
