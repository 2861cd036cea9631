import { refTo, type ActorRef } from '../../../protocol/contract.js';
import { InputError } from '../../../protocol/errors.js';
import { SkillCall, skillContract, type SkillResult } from '../../../protocol/skills.js';
import type { EmbeddedBackend } from '../../../runtime/embedded/backend.js';

export function jobIn(scope: string): ActorRef<SkillCall, SkillResult> {
  return refTo(skillContract, scope, 'job');
}

/** What the job in this scope was first asked, if anything. No thread starts for it. */
export async function storedCallIn(
  { journal, inboxes }: EmbeddedBackend,
  scope: string,
): Promise<SkillCall | undefined> {
  const { address } = jobIn(scope);
  await journal.catchUp(address);
  const first = journal.local.record(address, 1);
  // A process may have died after it stored the message, and before it began.
  const letter =
    first?.type === 'begin'
      ? first.letter
      : inboxes
          .after(address, 0)
          .map(({ envelope }) => envelope)
          .find((each) => each.kind === 'ask');
  return letter?.kind === 'ask' ? SkillCall.parse(letter.body) : undefined;
}

/** It says nothing of the first run, which may be someone else's. */
export function idInUse(difference: 'user' | 'folder' | 'task'): InputError {
  return new InputError(`This id belongs to a run with another ${difference}. Give a new id.`);
}

export function requireSameCall(first: SkillCall, again: SkillCall): void {
  if (first.site.user !== again.site.user) throw idInUse('user');
  if (first.site.folder !== again.site.folder) throw idInUse('folder');
  if (first.task !== again.task) throw idInUse('task');
}
