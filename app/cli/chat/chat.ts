import { createInterface } from 'node:readline';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { takeUnread } from '../schedules/notifications.js';
import { EXIT, type ExitCode } from '../output.js';
import { describeTurns } from './conversations.js';
import { Screen } from './screen.js';
import { COMMAND_NAMES, isCommand, runCommand } from './slash-commands.js';
import { ChatSession, type Outcome, type SessionOptions } from './session.js';
import { isInteractive, type Terminal } from './terminal.js';

const RECAP_TURNS = 3;
const RECALLED = { conversations: 10, turnsOfEach: 50 };

/** Reads messages and commands until the user leaves. */
export class Chat {
  /** For the next message. */
  files: string[] = [];
  /** Whether any message went unanswered, other than by the user's wish. */
  hasFailed = false;
  private hasLeft = false;
  private readonly terminal: Terminal | undefined;

  constructor(readonly session: ChatSession) {
    this.terminal = session.terminal();
  }

  async run(): Promise<void> {
    const { session } = this;
    this.terminal?.remember(await this.earlierMessages());
    await this.greet();
    await this.showNotifications();
    for await (const typed of this.messages()) {
      try {
        await this.take(typed.trim());
      } catch (error) {
        this.hasFailed = true;
        session.screen.note(messageOf(error));
      }
      if (this.hasLeft || session.ended.aborted) break;
      await this.showNotifications();
    }
    if (session.ended.aborted || (await session.conversation.overview())) {
      session.screen.note(`To go on: ${session.resumeCommand}`);
    }
  }

  /** With no id, a new conversation begins. */
  async switchTo(id: string | undefined): Promise<void> {
    const { conversations, setup } = this.session;
    const owner = id && (await (await conversations.find(id)).overview())?.user;
    if (owner && owner !== setup.user) {
      throw new InputError(`Conversation ${id} is that of the user ${owner}.`);
    }
    await this.session.switchTo(await (id ? conversations.resume(id) : conversations.begin()));
    this.files = [];
    await this.greet();
  }

  async retry(): Promise<string | undefined> {
    return this.after(await this.session.resumeTurn()) ? undefined : 'No turn is unfinished.';
  }

  leave(): void {
    this.hasLeft = true;
  }

  private async take(text: string): Promise<void> {
    if (isCommand(text)) return runCommand(this, text);
    if (text !== '') this.after(await this.session.say(text, this.files.splice(0)));
  }

  private async showNotifications(): Promise<void> {
    const { assistant, setup, screen, ended } = this.session;
    const unread = ended.aborted ? undefined : await takeUnread(assistant, setup.user);
    if (unread) screen.note(unread);
  }

  /** Says whether there was a turn. */
  private after(outcome: Outcome | null): boolean {
    const { screen, ended } = this.session;
    if (!outcome) return false;
    this.hasFailed ||= outcome.ending === 'failed' || outcome.ending === 'suspended';
    if (outcome.ending === 'suspended' && !ended.aborted) {
      screen.note('Your message and the work so far are kept. /retry goes on with them.');
    }
    if (this.terminal) screen.note('');
    return true;
  }

  /** Also goes on with a turn that was cut off. */
  private async greet(): Promise<void> {
    const { conversation, screen, setup } = this.session;
    screen.note(`Conversation ${conversation.id}, in ${setup.folder}. /help lists the commands.`);
    const earlier = await conversation.overview();
    if (!earlier) return;
    if (this.terminal && earlier.turns > 0) {
      screen.note(describeTurns(await conversation.latestTurns(RECAP_TURNS)));
    }
    if (earlier.folder !== setup.folder) {
      screen.note(`Its earlier turns work in ${earlier.folder}.`);
    }
    const open = await conversation.openTurn();
    if (!open) return;
    screen.note(`Going on with the unfinished turn:\n${open.text.replace(/^/gm, '> ')}`);
    await this.retry();
  }

  /** From a pipe, each line is a message. */
  private async *messages(): AsyncGenerator<string> {
    const { terminal } = this;
    const signal = this.session.ended;
    if (signal.aborted) return;
    if (!terminal) {
      const lines = createInterface({ input: process.stdin, crlfDelay: Infinity, signal });
      try {
        yield* lines;
        return;
      } finally {
        process.stdin.destroy();
      }
    }
    for (;;) {
      const message = await terminal.readMessage(COMMAND_NAMES, signal);
      if (message === undefined) return;
      yield message;
    }
  }

  /** They are read from the conversations, so that deleting one leaves no copy. */
  private async earlierMessages(): Promise<string[]> {
    const { conversations, conversation: own, setup } = this.session;
    const others = (await conversations.all()).filter(({ id }) => id !== own.id);
    const messages: string[] = [];
    for (const conversation of [own, ...others.slice(0, RECALLED.conversations)].reverse()) {
      if ((await conversation.overview())?.user !== setup.user) continue;
      const turns = await conversation.latestTurns(RECALLED.turnsOfEach);
      messages.push(...turns.map(({ text }) => text));
    }
    return messages;
  }
}

export async function chat(options: SessionOptions): Promise<ExitCode> {
  const session = await ChatSession.open(
    'chat',
    options,
    new Screen(process.stdout, process.stderr),
  );
  try {
    const chat = new Chat(session);
    await chat.run();
    // A person has seen what failed. A script has only the status.
    const hasFailed = chat.hasFailed && !isInteractive();
    return hasFailed || session.ended.aborted ? EXIT.stopped : EXIT.done;
  } finally {
    await session.close();
  }
}
