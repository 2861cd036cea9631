import type { Guard } from '../../protocol/skill-controls.js';
import type { Skill } from '../../protocol/skills.js';
import { Thinker } from '../../agent/loop/thinker.js';
import type { Message } from '../../agent/model/model.js';
import { passes } from './check.js';
import { done, failed, type Outcome, type SkillRun } from './run.js';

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
  const thinker = new Thinker({ step: context.step, model, account: spending.account });
  const messages: Message[] = [
    { role: 'system', text: skill.type === 'agent' ? skill.instructions : 'You reword a reply.' },
    { role: 'user', text: call.task },
    { role: 'assistant', text: reply || '(nothing)', calls: [] },
    { role: 'user', text: request },
  ];
  const thought = await thinker.ask(stepName, { tier: 'agent', messages });
  return thought.kind === 'reply' && !thought.reply.flaw ? thought.reply.message.text : undefined;
}

function cut(text: string, maxChars = Infinity): string {
  return text.length > maxChars ? [...text].slice(0, maxChars).join('') : text;
}
