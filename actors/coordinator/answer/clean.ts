import type { Message } from '../../model/model.js';
import { readQuestion } from './asked.js';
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

  const needsExtracting = isProse(answer, isMarked, asked);
  const readings = needsExtracting ? [] : otherReadings(answer, reply, asked);
  if (!needsExtracting && readings.length === 0) return answer;

  const suggestion = await askCheapModel(cleanUpPrompt(question, answer));
  const proposal = tidy(extractAnswer(suggestion ?? '', asked).text, asked);
  const isAccepted = needsExtracting
    ? isGrounded(proposal, answer, asked)
    : readings.includes(proposal);
  return isAccepted ? proposal : answer;
}
