import type { MemoryRecord } from '../../../protocol/memory/index.js';
import type { Check } from '../rows.js';
import { abstains, mentions } from './matching.js';
import type { ReplyAssertions, StoreAssertion } from './schema.js';

const quote = (phrase: string): string => JSON.stringify(phrase);

/** `called` names the tools that the agent called on its way to `reply`. */
export function checkReply(wanted: ReplyAssertions, reply: string, called: string[]): Check[] {
  const { contains = [], contains_any: options, excludes = [], calls = [] } = wanted;
  const checks: Check[] = [];
  const check = (assertion: string, passed: boolean): void =>
    void checks.push({ on: 'reply', assertion, passed });
  const has = (phrase: string): boolean => mentions(reply, phrase);

  for (const phrase of contains) check(`contains ${quote(phrase)}`, has(phrase));
  if (options) check(`contains ${options.map(quote).join(' or ')}`, options.some(has));
  for (const phrase of excludes) check(`excludes ${quote(phrase)}`, !has(phrase));
  if (wanted.abstains !== undefined) {
    check(wanted.abstains ? 'abstains' : 'does not abstain', abstains(reply) === wanted.abstains);
  }
  for (const name of calls) check(`calls ${name}`, called.includes(name));
  return checks;
}

export function isCounted({ holds }: StoreAssertion, { text, value }: MemoryRecord): boolean {
  return holds === undefined || mentions(text, holds) || mentions(value, holds);
}

/** It has neither field where there is no store to look at. */
export type Count = Pick<Check, 'found' | 'problem'>;

export function checkStore(wanted: StoreAssertion, { found, problem }: Count): Check {
  const { holds, status, user, max, min = max === undefined ? 1 : 0 } = wanted;
  const assertion = [
    `${status} records`,
    ...(user === undefined ? [] : [`of ${quote(user)}`]),
    ...(holds === undefined ? [] : [`with ${quote(holds)}`]),
  ].join(' ');
  const check = { on: 'store', assertion: `${assertion}: ${rangeOf(min, max)}` } as const;
  if (found === undefined) return { ...check, passed: null, ...(problem && { problem }) };
  return { ...check, passed: found >= min && found <= (max ?? Infinity), found };
}

function rangeOf(min: number, max: number | undefined): string {
  if (max === undefined) return `at least ${min}`;
  if (min === max) return max === 0 ? 'none' : `exactly ${max}`;
  return `${min} to ${max}`;
}
