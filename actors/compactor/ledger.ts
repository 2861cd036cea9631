import { itemBytes } from '../../agent/loop/compacted-notes.js';
import { cutTo, startWithin } from '../../agent/loop/size.js';
import { fieldsOf, tryParse } from '../../agent/model/json.js';
import type { CallRecord, Fact } from '../../protocol/team.js';

const MAX_FACT_BYTES = 400;
const MAX_QUOTE_BYTES = 300;
const MAX_SOURCE_BYTES = 300;
/** A shorter quotation is found in almost any text, and so proves nothing. */
const MIN_QUOTE_BYTES = 4;
const MAX_CLAIMS = 50;

export interface Claim {
  fact: string;
  quote: string;
  call?: string;
}

/** The facts of each compaction, the most important first. */
export type Ledger = Fact[][];

/** The claims whose quotation is in a result. The source is taken from that call, not on trust. */
export function checkClaims(claims: Claim[], calls: CallRecord[]): Fact[] {
  const sources = calls.map((call) => ({ call, text: withPlainSpaces(call.result) }));
  return claims.slice(0, MAX_CLAIMS).flatMap((claim) => {
    const quote = withPlainSpaces(claim.quote);
    const isTelling = Buffer.byteLength(quote) >= MIN_QUOTE_BYTES;
    const holders = sources.filter(({ text }) =>
      isTelling ? text.includes(quote) : text === quote,
    );
    const holder = holders.find(({ call }) => call.id === claim.call) ?? holders[0];
    return holder && quote !== '' ? [factFrom(holder.call, { ...claim, quote })] : [];
  });
}

/** Past its bound, the compaction with the most facts loses its last, so early findings survive. */
export function addToLedger(ledger: Ledger, facts: Fact[], maxBytes: number): Ledger {
  const known = new Set(ledger.flat().map(({ quote }) => quote));
  const fresh = facts.filter(({ quote }) => !known.has(quote) && known.add(quote));
  const rounds = [...ledger, fresh].map((round) => [...round]);

  let bytes = rounds.flat().reduce((sum, fact) => sum + itemBytes(fact), 0);
  while (bytes > maxBytes) {
    const largest = rounds.reduce((most, round) => (round.length > most.length ? round : most));
    bytes -= itemBytes(largest.pop() as Fact);
  }
  return rounds.filter((round) => round.length > 0);
}

function withPlainSpaces(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

function factFrom(call: CallRecord, { fact, quote }: Claim): Fact {
  const { url, path } = fieldsOf(tryParse(call.arguments));
  const source = url ?? path;
  return {
    fact: cutTo(fact, MAX_FACT_BYTES),
    quote: startWithin(quote, MAX_QUOTE_BYTES),
    tool: call.tool,
    call: call.id,
    source: typeof source === 'string' ? cutTo(source, MAX_SOURCE_BYTES) : undefined,
  };
}
