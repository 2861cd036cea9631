// Defaults and upper limits that flags and a cluster's requests share. `--help` loads this file.
export const DEFAULT_CONCURRENCY = 8;
export const DEFAULT_CONTEXT_BUDGET_KB = 56;
export const MIN_CONTEXT_BUDGET_KB = 8;
export const DEFAULT_SUB_AGENT_SECONDS = 600;

export const LIMITS = {
  contextBudget: 1000,
  subAgentTimeout: 86_400,
  limit: 1e9,
  repeat: 1000,
  maxToolCalls: 10_000,
  concurrency: 20_000,
  workers: 256,
  replicas: 5,
  leaseSeconds: 3600,
  ageDays: 100_000,
  port: 65_535,
};
