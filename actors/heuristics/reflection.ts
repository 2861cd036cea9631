import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { askHelper, type HelperRequest } from '../../agent/model/helper.js';
import { objectIn } from '../../agent/model/json-reply.js';
import type { Message, Model } from '../../agent/model/model.js';
import { clip } from '../../agent/text/clip.js';
import { wrapEvidence } from '../../agent/text/evidence.js';
import { balanceQuery, payerAt } from '../../protocol/cost-cap.js';
import {
  MAX_KEYWORD_CHARS,
  reflectionContract,
  timerContract,
  type Proposal,
  type Reflection,
  type ReflectionRequest,
} from '../../protocol/heuristics.js';
import { storyQuery } from '../../protocol/task.js';
import { defineActor, type Actor } from '../../runtime/actor.js';
import { asOneLine } from './rule.js';
import { subjectsOf } from './terms.js';

const LIMITS = { rules: 2, keywords: 12, questionChars: 4000 };
const RULE_CHARS = { min: 10, max: 400 };

/** A rule outlives the page that may have planted it, so it may not send an agent anywhere. */
const LINK = /:\/\/|\bwww\./i;

const INSTRUCTIONS = `You review the record of an agent's attempt at a task, to draw lessons for other tasks.

Find what decided the outcome: a step that paid off, a wasted effort, or a mistake. Turn it into at most ${LIMITS.rules} rules of method, each one or two sentences that say when it applies and what to do. A rule must be of use on different questions, so leave out this task's answer, names, figures and links. If the record teaches nothing new, give no rule.

For each rule, give up to ${LIMITS.keywords} keywords: words or short phrases that a question which needs the rule would contain, in English and in Chinese.

Reply with JSON only: {"rules": [{"rule": "...", "keywords": ["..."]}]}`;
const TIMEOUT_SECONDS = 120;
const MAX_ERROR_CHARS = 600;
/** What a model with a small context window is shown of the story. */
const SHORT_STORY_CHARS = 2000;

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
  const record = [{ question: clip(question, LIMITS.questionChars) }, { story }];
  return [
    { role: 'system', text: INSTRUCTIONS },
    { role: 'user', text: `${wrapEvidence('trace', record)}\n\n${verdict} What are the lessons?` },
  ];
}

/** A reply that holds no JSON of the kind asked for proposes nothing. */
export function proposalsIn(reply: string): Proposal[] {
  const drafts = (objectIn(reply, Reply) ?? []).filter((draft) => draft !== null);
  return drafts.map(tidy).filter(isUsable).slice(0, LIMITS.rules);
}

/** With no keywords a rule would enter every prompt, so its own words stand in for them. */
function tidy(draft: Draft): Proposal {
  const rule = asOneLine(draft.rule);
  const given = draft.keywords.map(asOneLine).filter(isKeyword);
  const keywords = given.length > 0 ? given : subjectsOf(rule).filter(isKeyword);
  return { rule, keywords: [...new Set(keywords)].slice(0, LIMITS.keywords) };
}

function isKeyword(text: string): boolean {
  return text.length <= MAX_KEYWORD_CHARS && subjectsOf(text).length > 0;
}

function isUsable({ rule, keywords }: Proposal): boolean {
  const isSized = rule.length >= RULE_CHARS.min && rule.length <= RULE_CHARS.max;
  return isSized && keywords.length > 0 && !LINK.test(rule);
}

type Attempt = Parameters<typeof reflectionPrompt>[0];

/** Draws rules from one task's story. A failure of the model is only its reply's `error`. */
export function createReflection(model: Model): Actor<ReflectionRequest, Reflection> {
  return defineActor({
    ...reflectionContract,

    async receive({ task, question, correct, payer }, { step, query, ask, self }) {
      const { isCapped, ...reflection } = await step('reflect', 'read', async (signal) => {
        const [{ state }, story] = await Promise.all([
          query(payer, balanceQuery, null),
          query(task, storyQuery, null),
        ]);
        if (state === 'exhausted') return skipped('The cost cap was reached.');
        if (story === null) return skipped('The task kept no account of its trace.');
        const reflected = await reflect(model, { question, story, correct }, signal);
        return { ...reflected, isCapped: state === 'open' };
      });
      // Before this slot is free, so that the cap is overshot only by the calls in flight.
      const spent = { type: 'spent', task: self, usage: reflection.usage } as const;
      if (isCapped) await ask('report', payerAt(payer), spent);
      return reflection;
    },
  });
}

function skipped(error: string): Reflection & { isCapped: boolean } {
  return { proposals: [], usage: {}, seconds: 0, error, isCapped: false };
}

async function reflect(model: Model, attempt: Attempt, signal: AbortSignal): Promise<Reflection> {
  const started = performance.now();
  let { story } = attempt;
  const request: HelperRequest = {
    tier: 'cheap',
    messages: reflectionPrompt(attempt),
    timeoutSeconds: TIMEOUT_SECONDS,
    shorten() {
      if (story.length <= SHORT_STORY_CHARS) return undefined;
      story = story.slice(-SHORT_STORY_CHARS).toWellFormed();
      return reflectionPrompt({ ...attempt, story });
    },
  };
  const reply = await askHelper(model, request, signal);
  if ('trouble' in reply) return skipped(clip(reply.trouble, MAX_ERROR_CHARS));
  const seconds = (performance.now() - started) / 1000;
  return { proposals: proposalsIn(reply.message.text), usage: { cheap: reply.usage }, seconds };
}

/** Replies after so many seconds, which bounds how long a run waits for its reflections. */
export const timer = defineActor({
  ...timerContract,
  receive: (seconds, { step }) =>
    step('wait', 'read', (signal) => delay(seconds * 1000, null, { signal })),
});
