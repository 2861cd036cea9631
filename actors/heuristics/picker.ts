import { extname } from 'node:path';
import type { FrozenRule, FrozenSet } from '../../protocol/heuristics.js';
import { countShared, hashOfQuestion, stemsOf, topicsOf } from './terms.js';

/** Starting rules must leave room for the user's own, and one untried candidate is risk enough. */
const LIMITS = { rules: 5, starting: 3, candidates: 1 };

interface Task {
  taskId: string;
  question: string;
  fileName: string | undefined;
  /** A candidate is tried only where its worth can be measured. */
  isScored: boolean;
}

interface Keyword {
  rule: FrozenRule;
  /** Its terms, with a space before and after each. */
  phrase: string;
}

/** Chooses the rules for a question. Its work grows with the question and with what matches. */
export class Picker {
  private readonly byFirstTerm = new Map<string, Keyword[]>();
  private readonly forEveryQuestion: { rule: FrozenRule; topics: Set<string> }[] = [];
  private readonly places = new Map<FrozenRule, number>();

  constructor({ rules }: FrozenSet) {
    for (const [place, rule] of rules.entries()) {
      this.places.set(rule, place);
      if (rule.keywords.length > 0) this.index(rule);
      else this.forEveryQuestion.push({ rule, topics: topicsOf(rule.rule) });
    }
  }

  /** Best first. */
  pick(task: Task): FrozenRule[] {
    const { taskId, question, isScored } = task;
    let hash: string | undefined;
    const isFromThisTask = ({ source_task_id, source_question }: FrozenRule): boolean =>
      source_task_id === taskId ||
      (source_question !== null && source_question === (hash ??= hashOfQuestion(question)));

    const room = { ...LIMITS, ...(!isScored && { candidates: 0 }) };
    const picked: FrozenRule[] = [];
    for (const rule of this.ranked(task)) {
      if (picked.length === LIMITS.rules) break;
      if (isFromThisTask(rule)) continue;
      if (rule.candidate && room.candidates-- <= 0) continue;
      if (rule.origin === 'starting' && room.starting-- <= 0) continue;
      picked.push(rule);
    }
    return picked;
  }

  private index(rule: FrozenRule): void {
    const phrases = new Set(rule.keywords.map((keyword) => stemsOf(keyword).join(' ')));
    for (const phrase of phrases) {
      const [first = ''] = phrase.split(' ');
      const keywords = this.byFirstTerm.get(first) ?? [];
      keywords.push({ rule, phrase: ` ${phrase} ` });
      this.byFirstTerm.set(first, keywords);
    }
  }

  /** Each further match adds less, so that a long list of keywords cannot outweigh confidence. */
  private ranked(task: Task): FrozenRule[] {
    const scored = [...this.countMatches(task)].map(([rule, matches]) => ({
      rule,
      score: Math.sqrt(matches) * rule.confidence,
      place: this.places.get(rule) ?? 0,
    }));
    scored.sort((left, right) => right.score - left.score || left.place - right.place);
    return scored.map(({ rule }) => rule);
  }

  private countMatches({ question, fileName = '' }: Task): Map<FrozenRule, number> {
    const text = `${question} ${extname(fileName)}`;
    const terms = stemsOf(text);
    const spaced = ` ${terms.join(' ')} `;
    const matches = new Map<FrozenRule, number>();
    for (const term of new Set(terms)) {
      for (const { rule, phrase } of this.byFirstTerm.get(term) ?? []) {
        if (spaced.includes(phrase)) matches.set(rule, (matches.get(rule) ?? 0) + 1);
      }
    }
    let asked: Set<string> | undefined;
    for (const { rule, topics } of this.forEveryQuestion) {
      matches.set(rule, 1 + countShared(topics, (asked ??= topicsOf(text))));
    }
    return matches;
  }
}
