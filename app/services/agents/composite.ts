import type { ChainSkill, ParallelSkill, RouterSkill } from '../../../protocol/skills.js';
import type { YamlValue } from '../../settings/yaml-file.js';
import type { Declaration } from './loading.js';
import type { Body } from './declarations.js';

const MAX_MEMBERS = 100;

const CLASSIFIER_PROMPT = 'Decide which route suits the task.';

/** Declares the skills of which another is composed, and returns their names. */
export interface Parts {
  member(yaml: YamlValue, label: string): Promise<string>;
  /** One that the file gives only as a prompt. */
  prompted(yaml: YamlValue, label: string, prompt: string): Promise<string>;
}

export async function chainOf(agent: Declaration, parts: Parts): Promise<Body<ChainSkill>> {
  const { steps = [], pass = 'last', onFailure = 'stop' } = agent.config.chain ?? {};
  const yaml = agent.yaml.at('chain', 'steps');
  checkCount(yaml, steps.length, 1);
  return { type: 'chain', steps: await listed(yaml, steps, 'step', parts), pass, onFailure };
}

export async function routerOf(agent: Declaration, parts: Parts): Promise<Body<RouterSkill>> {
  const { classifier, routes: given = {}, default: fallback } = agent.config.router ?? {};
  const yaml = agent.yaml.at('router');
  const labels = Object.keys(given);
  checkCount(yaml.at('routes'), labels.length, 1);
  const routes: RouterSkill['routes'] = [];
  for (const label of labels) {
    routes.push({ label, skill: await parts.member(yaml.at('routes', label), label) });
  }
  const prompt = (classifier ?? agent.config.systemPrompt) || CLASSIFIER_PROMPT;
  const namedRoute = routes.find(({ label }) => label === fallback)?.skill;
  const hasOwnDefault = fallback !== undefined && !namedRoute;
  const otherwise = hasOwnDefault ? await parts.member(yaml.at('default'), 'default') : namedRoute;
  const chooser = await (typeof prompt === 'string'
    ? parts.prompted(yaml.at('classifier'), 'classifier', prompt)
    : parts.member(yaml.at('classifier'), 'classifier'));

  const categories = yaml.at('classifier', 'categories');
  for (const label of (categories.value as unknown[] | undefined)?.map(String) ?? []) {
    if (labels.includes(label)) continue;
    const skill = otherwise ?? categories.fail(`${label} has no route, and there is no default.`);
    routes.push({ label, skill });
  }
  return { type: 'router', classifier: chooser, routes, otherwise };
}

export async function parallelOf(agent: Declaration, parts: Parts): Promise<Body<ParallelSkill>> {
  const { agents = [], mergePrompt, merge: given } = agent.config.parallel ?? {};
  const merge = given ?? (mergePrompt ? 'custom' : 'tuple');
  const yaml = agent.yaml.at('parallel');
  checkCount(yaml.at('agents'), agents.length, 2);
  const branches = await listed(yaml.at('agents'), agents, 'branch', parts);
  const promptYaml = yaml.at('mergePrompt');
  if (merge !== 'custom') {
    if (mergePrompt) promptYaml.fail('is used only with merge: custom.');
    return { type: 'parallel', branches, merge };
  }
  if (!mergePrompt) return promptYaml.fail('is required with merge: custom.');
  const skill = await parts.prompted(promptYaml, 'merge', mergePrompt);
  return { type: 'parallel', branches, merge: { skill } };
}

async function listed(
  yaml: YamlValue,
  members: unknown[],
  noun: string,
  parts: Parts,
): Promise<string[]> {
  const names: string[] = [];
  for (const index of members.keys()) {
    names.push(await parts.member(yaml.at(index), `${noun}-${index + 1}`));
  }
  return names;
}

function checkCount(yaml: YamlValue, count: number, least: number): void {
  if (count < least || count > MAX_MEMBERS) yaml.fail(`needs ${least} to ${MAX_MEMBERS} agents.`);
}
