import { wrapEvidence } from '../../../agent/text/evidence.js';
import type { Message } from '../../../agent/model/model.js';
import type { Row } from '../rows.js';
import type { Simulation } from '../scenario/schema.js';

export const DONE = '[DONE]';

export const USER_INSTRUCTIONS = `You play a person who is talking to an assistant. You are shown the person's goal, the facts that they know, and the conversation so far.
Reply with the person's next message and nothing else, in the language of the goal. Tell one fact at a time, keep its values word for word, and invent none.
Once every fact is told and the goal is met, reply with only ${DONE}`;

/** It shows what a person would see: no tool call, no memory and no assertion. */
export function promptForUser({ goal, facts = [] }: Simulation, rows: readonly Row[]): Message[] {
  const part = [{ goal }, ...facts.map((fact) => ({ fact }))];
  const talk = rows.map(({ text, reply }) => ({ person: text, assistant: reply }));
  const shown = ['Your part:', ...part.map((line) => JSON.stringify(line))];
  return [
    { role: 'system', text: USER_INSTRUCTIONS },
    { role: 'user', text: [...shown, 'So far:', wrapEvidence('conversation', talk)].join('\n') },
  ];
}

/** Models add the mark to their last message as often as they send it alone. */
export function readUserReply(reply: string): { text: string; isDone: boolean } {
  return { text: reply.replaceAll(DONE, '').trim(), isDone: reply.includes(DONE) };
}
