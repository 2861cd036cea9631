import type { Message } from '../../model/model.js';

export function cleanAnswer(
  { reply }: { question: string; reply: string },
  askCheapModel: (messages: Message[]) => Promise<string | undefined>,
): Promise<string> {
  void askCheapModel;
  const marked = reply.split(/final answer:/i);
  const answer = marked.length > 1 ? marked.at(-1)?.trim().split('\n')[0] : undefined;
  return Promise.resolve((answer || reply).trim());
}
