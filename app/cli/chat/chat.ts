import { createInterface } from 'node:readline';
import { InputError, messageOf } from '../../../protocol/errors.js';
import { takeUnread } from '../../services/schedules/notifications.js';
import { describeTurns } from './display.js';
import { COMMAND_NAMES, isCommand, runCommand } from './slash-commands.js';
import type { Outcome, Talk } from './talk.js';
import type { Terminal } from './terminal.js';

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

  constructor(readonly talk: Talk) {
    this.terminal = talk.terminal();
  }

  async run(): Promise<void> {
    const { talk } = this;
    this.terminal?.remember(await this.earlierMessages());
    await this.greet();
    await this.showNotifications();
    for await (const typed of this.messages()) {
      try {
        await this.take(typed.trim());
      } catch (error) {
        this.hasFailed = true;
        talk.screen.note(messageOf(error));
      }
      if (this.hasLeft || talk.ended.aborted) break;
      await this.showNotifications();
    }
    if (talk.ended.aborted || (await talk.conversation.overview())) {
      talk.screen.note(`To go on: ${talk.resumeCommand}`);
    }
  }

  /** With no id, a new conversation begins. */
  async switchTo(id: string | undefined): Promise<void> {
    const { conversations, opening } = this.talk;
    const owner = id && (await (await conversations.find(id)).overview())?.user;
    if (owner && owner !== opening.user) {
      throw new InputError(`Conversation ${id} is that of the user ${owner}.`);
    }
    await this.talk.switchTo(await (id ? conversations.resume(id) : conversations.begin()));
    this.files = [];
    await this.greet();
  }

  async retry(): Promise<string | undefined> {
    return this.after(await this.talk.goOn()) ? undefined : 'No turn is unfinished.';
  }

  leave(): void {
    this.hasLeft = true;
  }

  private async take(text: string): Promise<void> {
    if (isCommand(text)) return runCommand(this, text);
    if (text !== '') this.after(await this.talk.say(text, this.files.splice(0)));
  }

  private async showNotifications(): Promise<void> {
    const { assistant, opening, screen, ended } = this.talk;
    const unread = ended.aborted ? undefined : await takeUnread(assistant, opening.user);
    if (unread) screen.note(unread);
  }

  /** Says whether there was a turn. */
  private after(outcome: Outcome | null): boolean {
    const { screen, ended } = this.talk;
    if (!outcome) return false;
    this.hasFailed ||= outcome.ending === 'failed' || outcome.ending === 'put-aside';
    if (outcome.ending === 'put-aside' && !ended.aborted) {
      screen.note('Your message and the work so far are kept. /retry goes on with them.');
    }
    if (this.terminal) screen.note('');
    return true;
  }

  /** Also goes on with a turn that was cut off. */
  private async greet(): Promise<void> {
    const { conversation, screen, opening } = this.talk;
    screen.note(`Conversation ${conversation.id}, in ${opening.folder}. /help lists the commands.`);
    const earlier = await conversation.overview();
    if (!earlier) return;
    if (this.terminal && earlier.turns > 0) {
      screen.note(describeTurns(await conversation.latestTurns(RECAP_TURNS)));
    }
    if (earlier.folder !== opening.folder) {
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
    const signal = this.talk.ended;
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
    const { conversations, conversation: own, opening } = this.talk;
    const others = (await conversations.all()).filter(({ id }) => id !== own.id);
    const messages: string[] = [];
    for (const conversation of [own, ...others.slice(0, RECALLED.conversations)].reverse()) {
      if ((await conversation.overview())?.user !== opening.user) continue;
      const turns = await conversation.latestTurns(RECALLED.turnsOfEach);
      messages.push(...turns.map(({ text }) => text));
    }
    return messages;
  }
}
