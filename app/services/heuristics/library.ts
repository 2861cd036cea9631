import { byId } from '../../../actors/heuristics/rule.js';
import { RULE_PREFIX, rulesIn } from '../../../actors/heuristics/rule-store.js';
import { decode } from '../../../protocol/codec.js';
import { LIBRARY_SCOPE_NAME, libraryOf, Rule } from '../../../protocol/heuristics.js';
import type { Backend } from '../../../runtime/backend.js';

/** Read from the library's journal, so no process has to be serving it. */
export async function readLibrary({ scopes, journal }: Backend): Promise<Rule[]> {
  const scope = await scopes.current(LIBRARY_SCOPE_NAME);
  let entries: [string, Uint8Array][] = [];
  if (scope !== undefined) {
    const { address } = libraryOf(scope);
    await journal.catchUp(address);
    entries = journal.local.entries(address, RULE_PREFIX);
  }
  const rules = rulesIn(entries.map(([key, bytes]) => [key, Rule.parse(decode(bytes))]));
  return [...rules.values()].sort(byId);
}
