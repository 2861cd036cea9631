import { completeRules, freeze } from '../../../actors/heuristics/rule.js';
import { learnedFrom, type Question } from '../../../actors/heuristics/sources.js';
import type { HeuristicsSettings } from '../../../benchmarks/report/schema.js';
import { encode, hashOf } from '../../../protocol/codec.js';
import type { Rule } from '../../../protocol/heuristics.js';
import type { Backend } from '../../../runtime/backend.js';
import { readLibrary } from './library.js';

/** The set that a run would be frozen with. */
export interface ChosenSet {
  /** A `FrozenSet`. */
  bytes: Uint8Array;
  settings: HeuristicsSettings;
}

/** In place of a file's path, it asks for every rule of the library. */
export const WHOLE_LIBRARY = 'library';

/**
 * `choice` is a file's path, `WHOLE_LIBRARY`, or whether to use those rules of the library that were
 * not learned from `tasks`. Errors call the file `name`.
 */
export async function chooseSet(
  backend: Backend,
  tasks: Question[],
  choice: string | boolean = true,
  name?: string,
): Promise<ChosenSet | undefined> {
  if (choice === false) return undefined;
  const source = choice === true || choice === WHOLE_LIBRARY ? 'library' : 'file';
  const rules =
    source === 'file' ? await rulesInFile(choice as string, name) : await readLibrary(backend);
  const own = learnedFrom(
    tasks,
    rules.filter(({ retired_at }) => retired_at === null),
  );
  const withheld = choice === true ? own : [];
  const set = freeze(rules.filter((rule) => !withheld.includes(rule)));
  return {
    bytes: encode(set),
    settings: {
      sha256: hashOf(JSON.stringify(set)),
      rules: set.rules.length,
      source,
      withheld: withheld.length,
      tuned: choice === WHOLE_LIBRARY || own.length > withheld.length,
    },
  };
}

async function rulesInFile(path: string, name?: string): Promise<Rule[]> {
  const { readRuleFile } = await import('./rule-file.js');
  return [...completeRules(await readRuleFile(path, name)).values()];
}
