import { once } from 'node:events';
import type { NatsConnection } from 'nats';
import type { Activity } from '../../../actors/skills/activity.js';
import { rank } from '../../../actors/skills/search/rank.js';
import { oneLine } from '../../../actors/tools/one-line.js';
import { InputError } from '../../../protocol/errors.js';
import { loadAgents } from '../../agents/load.js';
import { HOW_TO_SET_A_MODEL } from '../../settings/models.js';
import { openSkills } from '../../skills/open.js';
import { infoOf, type SkillInfo, type SkillOutcome } from '../../skills/registry.js';
import type { RemoteSkills } from '../../skills/remote.js';
import { interruptSignal } from '../interrupt.js';
import { EXIT, printResult, say, type ExitCode } from '../output.js';

const MAX_DESCRIPTION_CHARS = 100;

export interface ListOptions {
  config?: string;
  nats?: string;
  json?: boolean;
}

export interface ServeOptions extends Omit<ListOptions, 'json'> {
  only?: string[];
  user?: string;
  waitForApproval?: boolean;
}

export interface RunOptions extends ListOptions, Omit<ServeOptions, 'only'> {
  id?: string;
}

export async function listSkills(query: string | undefined, options: ListOptions): Promise<void> {
  const all = options.nats
    ? await withRemote(options, (remote) => remote.list())
    : (await loadAgents({ config: options.config })).catalogue.skills.map(infoOf);
  const skills = query ? rank(all, query) : all;
  printResult({ skills }, options.json, () => formatSkills(skills));
}

function formatSkills(skills: SkillInfo[]): string {
  const width = Math.max(...skills.map(({ name }) => name.length));
  const lines = skills.map(
    ({ name, description }) =>
      `${oneLine(name).padEnd(width)}  ${oneLine(description, MAX_DESCRIPTION_CHARS)}`,
  );
  return lines.join('\n') || 'No skill matches.';
}

export async function runSkill(name: string, task: string, options: RunOptions): Promise<ExitCode> {
  const outcome = options.nats
    ? await withRemote(options, (remote) => remote.run(name, { task, id: options.id }))
    : await runHere(name, task, options);
  printResult(outcome, options.json, ({ answer }) => answer);
  return outcome.ok ? EXIT.done : EXIT.stopped;
}

async function runHere(name: string, task: string, options: RunOptions): Promise<SkillOutcome> {
  const { id, waitForApproval } = options;
  const { registry } = await openSkills({ ...options, mayAsk: true, warn: say, onActivity: tell });
  try {
    const stop = interruptSignal();
    const skill = registry.get(name);
    if (id === undefined) return await skill.run(task, { waitForApproval, signal: stop });
    // Closing puts the run aside, where cancelling would end it for good.
    const stopped = once(stop, 'abort').then(() => {
      throw new Error('Stopped. The same command resumes the run.');
    });
    return await Promise.race([skill.run(task, { id, waitForApproval }), stopped]);
  } finally {
    await registry.close();
  }
}

export async function serveSkillsOnNats(options: ServeOptions): Promise<void> {
  const { serveSkills } = await import('../../skills/service.js');
  const hooks = { mayAsk: true, warn: say, onActivity: tell };
  const { registry, assistant } = await openSkills({ ...options, ...hooks });
  try {
    if (!assistant.settings.tiers) throw new InputError(`No model is set. ${HOW_TO_SET_A_MODEL}`);
    const skills = options.only?.map((name) => registry.get(name)) ?? registry.list();
    await withNats(options, async (nats) => {
      const stopped = once(interruptSignal(), 'abort');
      await serveSkills(nats, skills, { waitForApproval: options.waitForApproval });
      say(`ready: ${skills.map(({ name }) => name).join(', ')}`);
      say(`Whoever may publish on skill.> can read and change the files in ${process.cwd()}.`);
      await stopped;
    });
  } finally {
    await registry.close();
  }
}

function tell(activity: Activity): void {
  if (activity.kind === 'tool-start') say(`${activity.skill}: ${oneLine(activity.tool)}`);
  if (activity.kind !== 'approval') return;
  say(`${activity.skill} waits for approval. See \`lilith approvals list\`.`);
}

async function withRemote<Result>(
  options: ListOptions,
  use: (remote: RemoteSkills) => Promise<Result>,
): Promise<Result> {
  const { RemoteSkills } = await import('../../skills/remote.js');
  return withNats(options, (nats) => use(new RemoteSkills(nats)));
}

async function withNats<Result>(
  { nats: urls, config }: ListOptions,
  use: (nats: NatsConnection) => Promise<Result>,
): Promise<Result> {
  const { natsSettingsOf } = await import('../../cluster/open.js');
  const { connectTo } = await import('../../../runtime/nats/connection.js');
  const { user } = await loadAgents({ config, warn: () => {}, mayAsk: false });
  const nats = await connectTo(natsSettingsOf(user.environment, urls));
  try {
    return await use(nats);
  } finally {
    await nats.close();
  }
}
