import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../../protocol/errors.js';
import { sendCompletion, sendJson, type Reply } from './completions.js';
import { answerTo, ATTACHMENT, notesOf, stepsOf, taskNumberIn, type Job } from './workload.js';

const KEEP_ALIVE_MS = 300_000;
const BACKLOG = 16_384;

interface ChatMessage {
  role: string;
  content: string | { text?: string }[] | null;
}

interface ChatRequest {
  messages: ChatMessage[];
  tools?: unknown[];
  stream?: boolean;
}

function textOf(message: ChatMessage | undefined): string {
  const content = message?.content ?? '';
  return typeof content === 'string' ? content : content.map(({ text }) => text).join('');
}

/** The scripted model. It leads each task through its notes, and checks that they were read. */
export class Referee {
  /** Requests that offer no tools: a supervisor's, a compactor's or a reflection's. */
  helperCalls = 0;

  private readonly notes: string[];
  /** How many requests each task has made. */
  private readonly turns = new Map<number, number>();
  private steps = 0;
  private firstFault: string | undefined;
  private admitAll = (): void => {};
  private readonly allInFlight = new Promise<void>((resolve) => (this.admitAll = resolve));

  private readonly server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, reply) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => void this.serve(Buffer.concat(chunks), reply));
  });

  /** With `isEqualWork`, each prompt must hold its whole history, and no helper may call. */
  constructor(
    private readonly job: Job,
    private readonly isEqualWork: boolean,
  ) {
    this.notes = notesOf(job);
  }

  /** Returns the base URL. */
  async listen(): Promise<string> {
    await once(this.server.listen({ port: 0, host: '127.0.0.1', backlog: BACKLOG }), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  /** Why the requests so far are not exactly the job's, if they are not. */
  fault(): string | undefined {
    const wanted = stepsOf(this.job);
    if (this.firstFault) return this.firstFault;
    return this.steps === wanted ? undefined : `${this.steps} requests came for ${wanted} steps`;
  }

  private async serve(body: Buffer, response: ServerResponse): Promise<void> {
    try {
      const request = JSON.parse(body.toString()) as ChatRequest;
      const reply = request.tools?.length ? this.takeTurn(request.messages) : this.help();
      if (this.job.latencyMs > 0) await Promise.all([delay(this.job.latencyMs), this.allInFlight]);
      sendCompletion(response, reply, { stream: request.stream, bytes: body.length });
    } catch (error) {
      const message = messageOf(error);
      this.firstFault ??= message;
      this.admitAll();
      sendJson(response, 400, { error: { message, type: 'invalid_request_error' } });
    }
  }

  private help(): Reply {
    if (this.isEqualWork) throw new Error('A request offered no tools');
    this.helperCalls++;
    return { content: 'Noted.' };
  }

  private takeTurn(messages: ChatMessage[]): Reply {
    const task = taskNumberIn(textOf(messages.find(({ role }) => role === 'user')));
    if (task === undefined) throw new Error('A request held no question');
    const reads = this.turns.get(task) ?? 0;
    this.turns.set(task, reads + 1);
    this.steps++;
    if (this.turns.size >= this.job.concurrency) this.admitAll();
    if (!this.holdsNotes(messages, reads)) {
      throw new Error(`Request ${reads + 1} of task ${task} lacks the notes that it was to read`);
    }

    if (reads === this.job.reads) return { content: `FINAL ANSWER: ${answerTo(task)}` };
    const page = { path: ATTACHMENT, offset: reads + 1, limit: 1 };
    const call = { name: 'read_file', arguments: JSON.stringify(page) };
    const id = `call_${task}_${page.offset}`;
    return { content: null, tool_calls: [{ id, type: 'function', function: call }] };
  }

  /** Frameworks hand a failed tool call to the model as text, so only the text proves a read. */
  private holdsNotes(messages: ChatMessage[], reads: number): boolean {
    const results = messages.filter(({ role }) => role === 'tool').map(textOf);
    const wanted = this.notes.slice(this.isEqualWork ? 0 : Math.max(0, reads - 1), reads);
    return wanted.every((note, index) => results.at(index - wanted.length)?.startsWith(note));
  }
}
