import { completeRules, freeze } from '../../actors/heuristics/rule.js';
import type { HeuristicsSettings } from '../../benchmarks/report/schema.js';
import { encode, hashOf } from '../../protocol/codec.js';
import type { Rule } from '../../protocol/heuristics.js';
import type { Backend } from '../../runtime/backend.js';
import { readLibrary } from './library.js';

/** The set that a run would be frozen with. */
export interface ChosenSet {
  /** A `FrozenSet`. */
  bytes: Uint8Array;
  settings: HeuristicsSettings;
}

/** `wish` is a file's path, or whether to use the library. Errors call the file `name`. */
export async function chooseSet(
  backend: Backend,
  wish: string | boolean = true,
  name?: string,
): Promise<ChosenSet | undefined> {
  if (wish === false) return undefined;
  if (wish === true) return chosen(await readLibrary(backend), 'library');
  const { readRuleFile } = await import('./rule-file.js');
  return chosen([...completeRules(await readRuleFile(wish, name)).values()], 'file');
}

function chosen(rules: Rule[], source: HeuristicsSettings['source']): ChosenSet {
  const set = freeze(rules);
  const sha256 = hashOf(JSON.stringify(set));
  return { bytes: encode(set), settings: { sha256, rules: set.rules.length, source } };
}
