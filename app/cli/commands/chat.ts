import { Chat } from '../chat/chat.js';
import type { TalkOptions } from '../chat/opening.js';
import { Screen } from '../chat/screen.js';
import { Talk } from '../chat/talk.js';
import { isInteractive } from '../chat/terminal.js';
import { EXIT, type ExitCode } from '../output.js';

export type ChatOptions = TalkOptions;

export async function chat(options: ChatOptions): Promise<ExitCode> {
  const talk = await Talk.open('chat', options, new Screen(process.stdout, process.stderr));
  try {
    const chat = new Chat(talk);
    await chat.run();
    // A person has seen what failed. A script has only the status.
    const hasFailed = chat.hasFailed && !isInteractive();
    return hasFailed || talk.ended.aborted ? EXIT.stopped : EXIT.done;
  } finally {
    await talk.close();
  }
}
