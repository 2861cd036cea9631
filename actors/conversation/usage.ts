import type { Address } from '../../protocol/address.js';
import { addUsage, type UsageByTier } from '../../protocol/usage.js';
import { usageOf, type JournalOf } from '../../agent/loop/paid.js';
import type { ModelReply } from '../../agent/model/model.js';
import { LEARN_STEP } from './layout.js';

/** From the journals, since a turn that is cancelled, crashes or is suspended reports nothing. */
export async function usageOfConversation(
  conversation: Address,
  journalOf: JournalOf,
): Promise<UsageByTier> {
  let usage = await usageOf(conversation, journalOf);
  for (const record of await journalOf(conversation)) {
    if (record.type !== 'step' || record.name.replace(/-\d+$/, '') !== LEARN_STEP) continue;
    usage = addUsage(usage, { cheap: (record.value as Partial<ModelReply>).usage });
  }
  return usage;
}
