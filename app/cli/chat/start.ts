import { Chat } from './chat.js';
import type { TalkOptions } from './opening.js';
import { Screen } from './screen.js';
import { Talk } from './talk.js';
import { isInteractive } from './terminal.js';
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
