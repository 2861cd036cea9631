import type { Activity } from '../../../agent/loop/events.js';
import type { Turn } from '../../../protocol/conversation.js';
import { Suspended } from '../../../runtime/errors.js';
import type { Assistant } from '../../services/assistant/assistant.js';
import { Conversations, type Conversation } from '../../services/assistant/conversations.js';
import { EXIT } from '../output.js';
import { showActivity } from './activity.js';
import { Approver } from './approver.js';
import { openTalk, type Opening, type TalkOptions } from './opening.js';
import type { Screen } from './screen.js';
import { isInteractive, Terminal } from './terminal.js';

/** A cancellation that takes longer is stuck, and another Ctrl-C then ends the process. */
const PATIENCE_MS = 3000;
const LEAVING_SIGNALS = ['SIGTERM', 'SIGHUP'];

/** A turn that is put aside is still open, and can go on. */
export type Outcome = Turn | { ending: 'put-aside'; reply: string };

/** What `ask` and `chat` share: one conversation at a time, on a screen. */
export class Talk {
  readonly assistant: Assistant;
  readonly conversations: Conversations;
  conversation: Conversation;
  /** The actions that were denied since nobody could be asked. */
  readonly denied: string[] = [];
  private readonly leaving = new AbortController();
  private turn: { cancel: AbortController; approver: Approver; cancelledAt?: number } | undefined;
  private openTerminal: Terminal | undefined;
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly kind: 'ask' | 'chat',
    readonly opening: Opening,
    readonly screen: Screen,
  ) {
    this.assistant = opening.assistant;
    this.conversation = opening.conversation;
    this.conversations = new Conversations(this.assistant);
    process.on('SIGINT', this.interrupt);
    for (const signal of LEAVING_SIGNALS) process.on(signal, this.leave);
  }

  static async open(kind: 'ask' | 'chat', options: TalkOptions, screen: Screen): Promise<Talk> {
    const opening = await openTalk(options, {
      onActivity: (activity) => talk.hear(activity),
      warn: (warning) => screen.note(warning),
    });
    const talk: Talk = new Talk(kind, opening, screen);
    return talk;
  }

  /** Aborts when the process is asked to end. */
  get ended(): AbortSignal {
    return this.leaving.signal;
  }

  get resumeCommand(): string {
    return `lilith chat --resume ${this.conversation.id}`;
  }

  /** Takes over the keyboard when first called. */
  readonly terminal = (): Terminal | undefined => {
    if (!isInteractive()) return undefined;
    return (this.openTerminal ??= new Terminal({ interrupt: this.interrupt, hangUp: this.leave }));
  };

  say(text: string, files: string[]): Promise<Outcome | null> {
    const { kind, conversation } = this;
    const { catalogue, folder, user, config } = this.opening;
    const unapproved = kind === 'ask' && !isInteractive() ? 'deny' : 'wait';
    const origin = { kind, id: conversation.id };
    const place = { catalogue, folder, user, origin, unapproved } as const;
    return this.takeTurn(() => conversation.hear({ text, files, config }, place));
  }

  /** Null if no turn is open. */
  goOn(): Promise<Outcome | null> {
    return this.takeTurn(() => Promise.resolve());
  }

  async switchTo(conversation: Conversation): Promise<void> {
    await this.conversation.release();
    this.conversation = conversation;
  }

  async close(): Promise<void> {
    this.openTerminal?.close();
    await (this.closing ??= this.assistant.close());
    process.off('SIGINT', this.interrupt);
    for (const signal of LEAVING_SIGNALS) process.off(signal, this.leave);
  }

  private async takeTurn(prepare: () => Promise<void>): Promise<Outcome | null> {
    const { screen, terminal } = this;
    const cancel = new AbortController();
    const approver = new Approver({ approvals: this.assistant.approvals, screen, terminal });
    this.turn = { cancel, approver };
    let outcome: Outcome | null;
    try {
      await prepare();
      outcome = await this.conversation.answer(cancel.signal);
    } catch (error) {
      if (!(error instanceof Suspended) && !this.ended.aborted) throw error;
      outcome = {
        ending: 'put-aside',
        reply: this.ended.aborted ? 'Stopped.' : (error as Error).message,
      };
    } finally {
      this.turn = undefined;
      await approver.close();
    }
    if (outcome) this.show(outcome);
    return outcome;
  }

  private show(outcome: Outcome): void {
    const { screen } = this;
    if (outcome.ending === 'answered') screen.finish(outcome.reply);
    else if (outcome.ending === 'cancelled') screen.endReply();
    else screen.takeBack();
    if (outcome.ending !== 'put-aside') {
      for (const warning of outcome.warnings) screen.note(warning);
    }
    if (outcome.ending !== 'answered') screen.note(outcome.reply || 'Cancelled.');
  }

  private hear(activity: Activity): void {
    const { turn } = this;
    if (!turn || turn.cancel.signal.aborted) return;
    if (activity.kind === 'unattended') this.denied.push(activity.request.action);
    if (activity.kind === 'approval') turn.approver.put(activity.request);
    else showActivity(this.screen, activity);
  }

  private readonly interrupt = (): void => {
    const { turn } = this;
    if (!turn) return this.leave();
    turn.cancelledAt ??= performance.now();
    if (performance.now() - turn.cancelledAt > PATIENCE_MS) process.exit(EXIT.stopped);
    turn.cancel.abort();
    void turn.approver.close();
  };

  /** A turn that is running is put aside, so that it can be resumed. */
  private readonly leave = (): void => {
    this.leaving.abort();
    if (!this.turn) return;
    void this.turn.approver.close();
    this.closing ??= this.assistant.close();
  };
}
