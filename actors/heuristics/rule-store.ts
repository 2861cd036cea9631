import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { GivenRule, type LibraryReply, type Rule } from '../../protocol/heuristics.js';
import type { Keyspace } from '../../runtime/actor.js';
import { isDueToRetire } from './confidence.js';
import { completeRule, completeRules, keyOf, NEUTRAL_CONFIDENCE } from './rule.js';
import { mergedSources } from './sources.js';
import { countShared, topicsOf } from './terms.js';

export const RULE_PREFIX = 'rule/';

export const MAX_RULES = 2000;
const MAX_LEARNED = { live: 300, retired: 300 };

/** The share of two rules' topics that must be common to both. */
const NEAR_DUPLICATE_SHARE = 0.6;

const Asset = z.object({ created_at: z.string(), rules: z.array(GivenRule) });

let rules: ReadonlyMap<string, Rule> | undefined;

/** The rules that Lilith ships, by their keys. The library stores one only once it has changed. */
export function startingRules(): ReadonlyMap<string, Rule> {
  if (rules) return rules;
  const text = readFileSync(new URL(import.meta.resolve('#assets/heuristics.json')), 'utf8');
  const { created_at, rules: given } = Asset.parse(JSON.parse(text));
  rules = completeRules(given.map((rule) => ({ ...rule, origin: 'starting', created_at })));
  return rules;
}

const topics = new LRUCache<string, Set<string>>({ max: 2 * MAX_RULES, memoMethod: topicsOf });

/** The library's rules by their keys, given the entries that its keyspace has under `RULE_PREFIX`. */
export function rulesIn(entries: [key: string, rule: Rule][]): Map<string, Rule> {
  const stored = entries.map(([key, rule]) => [key.slice(RULE_PREFIX.length), rule] as const);
  return new Map([...startingRules(), ...stored]);
}

export async function ruleAt(keyspace: Keyspace, key: string): Promise<Rule | undefined> {
  return (await keyspace.get<Rule>(RULE_PREFIX + key)) ?? startingRules().get(key);
}

/** Retires the rule if that is due. */
export function storeRule(keyspace: Keyspace, rule: Rule, now: string): Rule {
  const stored = isDueToRetire(rule) ? { ...rule, retired_at: now } : rule;
  keyspace.set(RULE_PREFIX + keyOf(rule.rule), stored);
  return stored;
}

/** All the library's rules, for a message that adds to them. */
export class RuleStore {
  private readonly ids: Set<string>;

  private constructor(
    private readonly keyspace: Keyspace,
    private readonly rules: Map<string, Rule>,
    private readonly now: string,
  ) {
    this.ids = new Set([...rules.values()].map(({ id }) => id));
  }

  static async open(keyspace: Keyspace, now: string): Promise<RuleStore> {
    return new RuleStore(keyspace, rulesIn(await keyspace.list<Rule>(RULE_PREFIX)), now);
  }

  /** Takes all of a file's rules or none. Counts from fewer uses never replace those from more. */
  import(list: GivenRule[]): LibraryReply {
    const keys = new Set([...this.rules.keys(), ...list.map(({ rule }) => keyOf(rule))]);
    if (keys.size > MAX_RULES) {
      const cause = `The library would hold ${keys.size} rules, and the limit is ${MAX_RULES}.`;
      return { kind: 'refused', cause };
    }
    const counts = { added: 0, updated: 0, unchanged: 0 };
    for (const given of list) counts[this.merge(given)]++;
    return { kind: 'imported', ...counts };
  }

  /**
   * Adds no rule that says what another says, even a retired one, so that it cannot come back. Its
   * task is then one more source of the other, unless the task's run had that rule already.
   */
  learn(given: GivenRule, { isRepeat = false }): void {
    const isAlike = ({ rule }: Rule): boolean => areNearDuplicates(rule, given.rule);
    const known = this.rules.get(keyOf(given.rule)) ?? [...this.rules.values()].find(isAlike);
    if (!known) {
      if (this.makeRoom()) this.add(given);
    } else if (known.origin === 'learned' && !isRepeat) {
      const merged = { ...known, ...mergedSources(known, given) };
      if (!isDeepStrictEqual(merged, known)) this.put(merged);
    }
  }

  private merge(given: GivenRule): 'added' | 'updated' | 'unchanged' {
    const known = this.rules.get(keyOf(given.rule));
    if (!known) {
      this.add(given);
      return 'added';
    }
    const isStale = (given.times_applied ?? Infinity) < known.times_applied;
    const { keywords = known.keywords } = given;
    const merged: Rule = {
      ...known,
      ...(isStale ? { keywords } : given),
      id: known.id,
      rule: known.rule,
      ...mergedSources(known, given),
    };
    if (isDeepStrictEqual(merged, known)) return 'unchanged';
    this.put(merged);
    return 'updated';
  }

  private add(given: GivenRule): void {
    this.put(completeRule({ created_at: this.now, ...given }, (id) => this.ids.has(id)));
  }

  private put(rule: Rule): void {
    this.rules.set(keyOf(rule.rule), storeRule(this.keyspace, rule, this.now));
    this.ids.add(rule.id);
  }

  /** Only a learned rule that has not proved itself gives way: the least trusted, then the oldest. */
  private makeRoom(): boolean {
    const learned = [...this.rules.values()].filter(({ origin }) => origin === 'learned');
    const retired = learned.filter(({ retired_at }) => retired_at !== null).sort(byAge);
    for (const rule of retired.slice(0, -MAX_LEARNED.retired)) this.remove(rule);

    const live = learned.filter(({ retired_at }) => retired_at === null);
    if (live.length < MAX_LEARNED.live && this.rules.size < MAX_RULES) return true;
    const [weakest] = live.sort((a, b) => a.confidence - b.confidence || byAge(a, b));
    if (!weakest || weakest.confidence > NEUTRAL_CONFIDENCE) return false;
    this.remove(weakest);
    return true;
  }

  private remove({ rule }: Rule): void {
    this.rules.delete(keyOf(rule));
    this.keyspace.delete(RULE_PREFIX + keyOf(rule));
  }
}

function byAge(left: Rule, right: Rule): number {
  return Date.parse(left.created_at ?? '') - Date.parse(right.created_at ?? '') || 0;
}

export function areNearDuplicates(leftText: string, rightText: string): boolean {
  const [left, right] = [topics.memo(leftText), topics.memo(rightText)];
  const shared = countShared(left, right);
  return shared >= NEAR_DUPLICATE_SHARE * (left.size + right.size - shared);
}
