import { z } from 'zod';
import { MAX_KEYWORD_CHARS, type Proposal } from '../../protocol/heuristics.js';
import { wrapEvidence } from '../../agent/text/evidence.js';
import { objectIn } from '../../agent/model/json-reply.js';
import type { Message } from '../../agent/model/model.js';
import { clip } from '../../agent/text/clip.js';
import { asOneLine } from './rule.js';
import { subjectsOf } from './terms.js';

const MOST = { rules: 2, keywords: 12, questionChars: 4000 };
const RULE_CHARS = { min: 10, max: 400 };

/** A rule outlives the page that may have planted it, so it may not send an agent anywhere. */
const LINK = /:\/\/|\bwww\./i;

const INSTRUCTIONS = `You review the record of an agent's attempt at a task, to draw lessons for other tasks.

Find what decided the outcome: a step that paid off, a wasted effort, or a mistake. Turn it into at most ${MOST.rules} rules of method, each one or two sentences that say when it applies and what to do. A rule must be of use on different questions, so leave out this task's answer, names, figures and links. If the record teaches nothing new, give no rule.

For each rule, give up to ${MOST.keywords} keywords: words or short phrases that a question which needs the rule would contain, in English and in Chinese.

Reply with JSON only: {"rules": [{"rule": "...", "keywords": ["..."]}]}`;

const Keywords = z.union([
  z.array(z.coerce.string()),
  z.string().transform((text) => text.split(/[,;，；、]/)),
]);
const Draft = z.union([
  z.object({ rule: z.string(), keywords: Keywords.catch([]) }),
  z.string().transform((rule) => ({ rule, keywords: [] })),
]);
type Draft = z.infer<typeof Draft>;

const Drafts = z.array(Draft.nullable().catch(null));
const Reply = z.union([
  z.object({ rules: Drafts }).transform(({ rules }) => rules),
  z.object({ heuristics: Drafts }).transform(({ heuristics }) => heuristics),
  Draft.transform((draft) => [draft]),
]);

export function reflectionPrompt(task: {
  question: string;
  story: string;
  correct: boolean | null;
}): Message[] {
  const { question, story, correct } = task;
  const verdict =
    correct === null
      ? 'Nobody knows whether its answer was right.'
      : `Its answer was ${correct ? 'right' : 'wrong'}.`;
  const record = [{ question: clip(question, MOST.questionChars) }, { story }];
  return [
    { role: 'system', text: INSTRUCTIONS },
    { role: 'user', text: `${wrapEvidence('trace', record)}\n\n${verdict} What are the lessons?` },
  ];
}

/** A reply that holds no JSON of the kind asked for proposes nothing. */
export function proposalsIn(reply: string): Proposal[] {
  const drafts = (objectIn(reply, Reply) ?? []).filter((draft) => draft !== null);
  return drafts.map(tidy).filter(isUsable).slice(0, MOST.rules);
}

/** With no keywords a rule would enter every prompt, so its own words stand in for them. */
function tidy(draft: Draft): Proposal {
  const rule = asOneLine(draft.rule);
  const given = draft.keywords.map(asOneLine).filter(isKeyword);
  const keywords = given.length > 0 ? given : subjectsOf(rule).filter(isKeyword);
  return { rule, keywords: [...new Set(keywords)].slice(0, MOST.keywords) };
}

function isKeyword(text: string): boolean {
  return text.length <= MAX_KEYWORD_CHARS && subjectsOf(text).length > 0;
}

function isUsable({ rule, keywords }: Proposal): boolean {
  const isSized = rule.length >= RULE_CHARS.min && rule.length <= RULE_CHARS.max;
  return isSized && keywords.length > 0 && !LINK.test(rule);
}
