import type { Message } from '../../model/model.js';
import { type Asked, readQuestion } from './asked.js';
import { extractAnswer } from './extract.js';
import { isGrounded } from './grounding.js';
import { cleanUpPrompt } from './prompt.js';
import { isProse } from './prose.js';
import { otherReadings } from './readings.js';
import { tidy } from './tidy.js';

/**
 * Brings an agent's reply into the form that its question asks for. When in doubt it changes
 * nothing. The cheap model is asked at most once, and only about what rules cannot settle.
 */
export async function cleanAnswer(
  { question, reply }: { question: string; reply: string },
  askCheapModel: (messages: Message[]) => Promise<string | undefined>,
): Promise<string> {
  const asked = readQuestion(question);
  const { text, isMarked } = extractAnswer(reply, asked);
  const answer = tidy(text, asked);

  const accepts = acceptableInPlaceOf(answer, isMarked, asked);
  if (!accepts) return answer;

  const suggestion = await askCheapModel(cleanUpPrompt(question, answer));
  const proposal = tidy(extractAnswer(suggestion ?? '', asked).text, asked);
  return accepts(proposal) ? proposal : answer;
}

/** Gives the test for the model's proposal, or nothing if the answer needs no model. */
function acceptableInPlaceOf(
  answer: string,
  isMarked: boolean,
  asked: Asked,
): ((proposal: string) => boolean) | undefined {
  if (isProse(answer, isMarked, asked)) return (proposal) => isGrounded(proposal, answer, asked);

  const readings = otherReadings(answer, asked);
  return readings.length > 0 ? (proposal) => readings.includes(proposal) : undefined;
}
