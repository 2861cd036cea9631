import { QUERIES } from '../../protocol/organiser/messages.js';
import type { AgentSkill, Exchange, SkillCall } from '../../protocol/skills.js';
import { evidenceLine } from '../../agent/text/evidence.js';
import type { Message } from '../../agent/model/model.js';
import { briefingOf } from '../organiser/briefing.js';
import { clip } from '../../agent/text/clip.js';
import type { SkillRun } from './run.js';

/** Few enough for any language, so that a limit in tokens is kept. */
const BYTES_PER_TOKEN = 3;
const MAX_SCOPE_CHARS = 4000;

/**
 * What changes from task to task follows the instructions, so that a provider's cache keeps those.
 * What holds for a whole conversation joins its first message, so that each turn extends the last.
 */
export async function openingOf(skill: AgentSkill, run: SkillRun): Promise<Message[]> {
  const briefing = await briefingFor(run);
  const history = latestWithin(run.call.history ?? [], skill.maxHistoryTokens);
  const [time, place] = skill.knowsSite ? [await timeOf(run), placeOf(run.call)] : [];
  return messagesOf({ task: run.call.task, history, time }, { briefing, place });
}

/** The earlier turns and then the task, as the model is sent them. */
export function messagesOf(
  { task, history: earlier = [], time: now }: Pick<SkillCall, 'task' | 'history' | 'time'>,
  { briefing = '', place }: { briefing?: string; place?: string } = {},
): Message[] {
  const asked = ({ user, time }: Omit<Exchange, 'assistant'>, index: number): Message => {
    const facts = [time && `It is ${time}.`, index === 0 && place].filter(Boolean);
    const told = place && facts.length > 0 ? `\n\n(${facts.join(' ')})` : '';
    return { role: 'user', text: (index === 0 ? briefing : '') + user + told };
  };
  return [
    ...earlier.flatMap((exchange, index): Message[] => [
      asked(exchange, index),
      { role: 'assistant', text: exchange.assistant, calls: [] },
    ]),
    asked({ user: task, time: now }, earlier.length),
  ];
}

/** A step, so that a resumed agent sees the same preferences. */
async function briefingFor({ call, context }: SkillRun): Promise<string> {
  // A goal's agent sees only its envelope.
  if (call.site.origin.kind === 'goal') return '';
  return context.step('briefing', 'read', async () =>
    briefingOf(await context.query(call.site.organiser, QUERIES.preferences, null)),
  );
}

/** The task without the memories and files that a conversation puts before its user's words. */
export function wordsOf({ task, said, depth = 0 }: SkillCall): string {
  return (depth === 0 && said?.at(-1)?.text) || task;
}

export function instructionsOf({ instructions, aliases = {} }: AgentSkill): string {
  const renamed = Object.entries(aliases)
    .filter(([alias]) => instructions.includes(alias))
    .map(([alias, tool]) => `The tool ${alias} is named ${tool} here.`);
  return [instructions, ...renamed].join('\n');
}

export function latestWithin(history: Exchange[], maxTokens = Infinity): Exchange[] {
  let bytes = 0;
  const lastDropped = history.findLastIndex(({ user, assistant }) => {
    bytes += Buffer.byteLength(user) + Buffer.byteLength(assistant);
    return bytes > maxTokens * BYTES_PER_TOKEN;
  });
  return history.slice(lastDropped + 1);
}

async function timeOf({ call, context }: SkillRun): Promise<string> {
  return call.time ?? context.step('clock', 'read', () => localTime(new Date()));
}

function placeOf({ site: job }: SkillCall): string {
  const scope =
    job.writeScope && clip(job.writeScope.map(evidenceLine).join(', '), MAX_SCOPE_CHARS);
  const writable = scope === undefined ? '' : ` In it you may write only: ${scope || 'nothing'}.`;
  return `Your folder is ${evidenceLine(job.folder)}.${writable}`;
}

/** Such as `Mon Jan 05 2026 09:30:00 GMT+0100`. */
export function localTime(date: Date): string {
  return date.toString().replace(/ \(.*/, '');
}
