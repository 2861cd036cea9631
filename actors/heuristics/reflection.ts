import { balanceQuery, payerAt } from '../../protocol/cost-cap.js';
import { messageOf } from '../../protocol/errors.js';
import {
  reflectionContract,
  type Reflection,
  type ReflectionRequest,
} from '../../protocol/heuristics.js';
import { storyQuery } from '../../protocol/task.js';
import { defineActor, type Actor } from '../../runtime/actor.js';
import { ContextOverflowError } from '../../agent/model/errors.js';
import type { Model } from '../../agent/model/model.js';
import { clip } from '../../agent/text/clip.js';
import { proposalsIn, reflectionPrompt } from './reflection-prompt.js';

const TIMEOUT_SECONDS = 120;
const MAX_ERROR_CHARS = 600;
/** What a model with a small context window is shown of the story. */
const SHORT_STORY_CHARS = 2000;

type Attempt = Parameters<typeof reflectionPrompt>[0];

/** Draws rules from one task's story. Whatever goes wrong is only its reply's `error`. */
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

async function reflect(model: Model, attempt: Attempt, halt: AbortSignal): Promise<Reflection> {
  const started = performance.now();
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const signal = AbortSignal.any([halt, timeout]);
  const about = (story: string): ReturnType<Model['reply']> =>
    model.reply({ tier: 'cheap', messages: reflectionPrompt({ ...attempt, story }) }, signal);
  try {
    const { message, usage } = await about(attempt.story).catch((error: unknown) => {
      if (!(error instanceof ContextOverflowError)) throw error;
      return about(attempt.story.slice(-SHORT_STORY_CHARS).toWellFormed());
    });
    const seconds = (performance.now() - started) / 1000;
    return { proposals: proposalsIn(message.text), usage: { cheap: usage }, seconds };
  } catch (error) {
    halt.throwIfAborted();
    const cause = timeout.aborted ? `No reply came in ${TIMEOUT_SECONDS} s.` : messageOf(error);
    return skipped(clip(cause, MAX_ERROR_CHARS));
  }
}
