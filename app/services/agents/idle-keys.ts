import type { AgentConfig } from './format.js';
import type { Declaration, Loading } from './loading.js';

type Type = NonNullable<AgentConfig['type']>;

/** The members of a chain, router or parallel agent may use what it declares. */
const ALL_BUT_SIMPLE: Type[] = ['react', 'chain', 'router', 'parallel'];

/** The keys that only some types use. */
const USED_BY: Partial<Record<keyof AgentConfig, Type[]>> = {
  systemPrompt: ['simple', 'react', 'router'],
  prompt: ['simple', 'react'],
  react: ['react'],
  mcp: ['react'],
  mcpServers: ALL_BUT_SIMPLE,
  app: ALL_BUT_SIMPLE,
  subAgents: ALL_BUT_SIMPLE,
  chain: ['chain'],
  router: ['router'],
  parallel: ['parallel'],
};

/** Tells of each key that is allowed, but does not do here what it says. */
export function warnOfIdleKeys({ config, yaml }: Declaration, type: Type, loading: Loading): void {
  const { guard, memory, model, router, systemPrompt } = config;
  function note(key: string, problem: string): void {
    const setting = yaml.at(...key.split('.'));
    if (setting.value !== undefined) loading.warn(`${setting.place}: ${problem}`);
  }

  for (const [key, types] of Object.entries(USED_BY)) {
    if (!types.includes(type)) note(key, `a ${type} agent does not use it.`);
  }
  note('runtime.engine', 'has no effect, as Lilith has one engine.');
  if (systemPrompt !== undefined) note('prompt', 'has no effect beside systemPrompt.');
  if (type === 'router' && router?.classifier) {
    note('systemPrompt', 'has no effect beside router.classifier.');
  }
  const members = config.chain?.steps ?? config.parallel?.agents;
  if (members?.every((member) => typeof member === 'string') && !config.parallel?.mergePrompt) {
    note('model', 'a skill that is named as a member keeps its own model.');
  }
  if (model?.conversation === false) {
    note('model.maxHistoryTokens', 'has no effect with conversation: false.');
  }
  if (guard?.highRiskConfirmation === false) {
    note('guard.highRiskConfirmation', 'risky actions wait for your approval all the same.');
  }
  if (!guard?.validator && (guard?.retry || (guard?.fallback ?? 'error') !== 'error')) {
    note('guard', 'retry and fallback have no effect without a validator.');
  }
  if (memory?.enabled === undefined) note('memory', 'has no effect without enabled: true.');
  if (memory?.enabled && memory.strategy !== 'local') {
    note('memory.strategy', "it is kept in Lilith's own store instead.");
  }
}
