import type { AgentSkill, SkillCall } from '../../protocol/skills.js';
import { evidenceLine } from '../evidence.js';
import type { Message } from '../model/model.js';
import { briefedTask } from '../organiser/briefing.js';
import { clip } from '../text.js';
import type { SkillRun } from './run.js';

/** Few enough for any language, so that a limit in tokens is kept. */
const BYTES_PER_TOKEN = 3;
const MAX_SCOPE_CHARS = 4000;

/** What changes from task to task comes last, so that a provider's cache keeps the rest. */
export async function openingOf(skill: AgentSkill, run: SkillRun): Promise<Message[]> {
  const { history = [] } = run.call;
  const task = await briefedTask(run);
  const earlier = latest(history, skill.maxHistoryTokens).flatMap(
    ({ user, assistant }): Message[] => [
      { role: 'user', text: user },
      { role: 'assistant', text: assistant, calls: [] },
    ],
  );
  const text = skill.knowsSite ? `${task}\n\n${await surroundingsOf(run)}` : task;
  return [{ role: 'system', text: instructionsOf(skill) }, ...earlier, { role: 'user', text }];
}

function instructionsOf({ instructions, aliases = {} }: AgentSkill): string {
  const renamed = Object.entries(aliases)
    .filter(([alias]) => instructions.includes(alias))
    .map(([alias, tool]) => `The tool ${alias} is named ${tool} here.`);
  return [instructions, ...renamed].join('\n');
}

function latest(
  history: NonNullable<SkillCall['history']>,
  maxTokens = Infinity,
): NonNullable<SkillCall['history']> {
  let bytes = 0;
  const lastDropped = history.findLastIndex(({ user, assistant }) => {
    bytes += Buffer.byteLength(user) + Buffer.byteLength(assistant);
    return bytes > maxTokens * BYTES_PER_TOKEN;
  });
  return history.slice(lastDropped + 1);
}

async function surroundingsOf({ call: { site }, context }: SkillRun): Promise<string> {
  const now = await context.step('clock', 'read', localTime);
  const scope =
    site.writeScope && clip(site.writeScope.map(evidenceLine).join(', '), MAX_SCOPE_CHARS);
  const writable = scope === undefined ? '' : ` In it you may write only: ${scope || 'nothing'}.`;
  return `(It is ${now}. Your folder is ${evidenceLine(site.folder)}.${writable})`;
}

/** Such as `Mon Jan 05 2026 09:30:00 GMT+0100`. */
function localTime(): string {
  return new Date().toString().replace(/ \(.*/, '');
}
