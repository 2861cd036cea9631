import { ModelCaller } from '../../agent/loop/model-caller.js';
import type { Message } from '../../agent/model/model.js';
import type { Changes, Check, Comparison, Guard } from '../../protocol/skill-controls.js';
import type { Skill } from '../../protocol/skills.js';
import { done, failed, type Outcome, type SkillRun } from './run.js';

const CHANGES: Record<Changes[number], (text: string) => string> = {
  strip: (text) => text.trim(),
  lower: (text) => text.toLowerCase(),
  upper: (text) => text.toUpperCase(),
};

const COMPARISONS: Record<Comparison, (left: number, right: number) => boolean> = {
  '<': (left, right) => left < right,
  '<=': (left, right) => left <= right,
  '==': (left, right) => left === right,
  '!=': (left, right) => left !== right,
  '>=': (left, right) => left >= right,
  '>': (left, right) => left > right,
};

const SIZES = {
  characters: (text: string) => [...text].length,
  words: (text: string) => text.match(/\S+/g)?.length ?? 0,
  lines: (text: string) => text.match(/.*(\r\n?|\n)|.+/g)?.length ?? 0,
};

/** Holds a reply to its guard. A retry only rewords it, so nothing that the skill did is redone. */
export async function guarded(
  first: string,
  guard: Guard,
  skill: Skill,
  run: SkillRun,
): Promise<Outcome> {
  const { validator, retries, fallback, maxChars } = guard;
  let reply = cut(first, maxChars);
  for (let retry = 1; validator && !passes(reply, validator.check); retry++) {
    if (retry > retries) {
      if (fallback !== 'error') return done(fallback === 'last' ? reply : '');
      return failed(`Its reply did not pass its guard: ${validator.source}`);
    }
    const request =
      `Your reply, x, must meet this condition, and does not: ${validator.source}\n` +
      'The work is done, and no tool will run. Write the reply again, and add no new claim.';
    reply = cut(
      (await reworded(`guard-${retry}`, { reply, request }, skill, run)) ?? reply,
      maxChars,
    );
  }
  return done(reply);
}

async function reworded(
  stepName: string,
  { reply, request }: { reply: string; request: string },
  skill: Skill,
  { call, context, services, spending }: SkillRun,
): Promise<string | undefined> {
  const { model } = services.modelFor(skill.model);
  const modelCaller = new ModelCaller({ step: context.step, model, account: spending.account });
  const messages: Message[] = [
    { role: 'system', text: skill.type === 'agent' ? skill.instructions : 'You reword a reply.' },
    { role: 'user', text: call.task },
    { role: 'assistant', text: reply || '(nothing)', calls: [] },
    { role: 'user', text: request },
  ];
  const modelStep = await modelCaller.ask(stepName, { tier: 'agent', messages });
  return modelStep.kind === 'reply' && !modelStep.reply.flaw
    ? modelStep.reply.message.text
    : undefined;
}

function cut(text: string, maxChars = Infinity): string {
  return text.length > maxChars ? [...text].slice(0, maxChars).join('') : text;
}

export function passes(reply: string, check: Check): boolean {
  if ('checks' in check) {
    const isMet = (inner: Check): boolean => passes(reply, inner);
    if (check.kind === 'all') return check.checks.every(isMet);
    return check.checks.some(isMet) === (check.kind === 'any');
  }
  const text = check.changes.reduce((sofar, change) => CHANGES[change](sofar), reply);
  if ('size' in check) return COMPARISONS[check.comparison](SIZES[check.kind](text), check.size);
  if (check.kind === 'starts') return text.startsWith(check.text);
  if (check.kind === 'ends') return text.endsWith(check.text);
  return check.kind === 'equals' ? text === check.text : text.includes(check.text);
}
