import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../../protocol/errors.js';
import { sendCompletion, sendJson, type Reply } from './completions.js';
import { answerTo, stepsOf, taskNumberIn, type Job, type Script } from './workload.js';

const KEEP_ALIVE_MS = 300_000;
const BACKLOG = 16_384;
const QUOTED_CHARS = 300;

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

/** The scripted model. It leads each task through its calls, checks their results, and serves its pages. */
export class Referee {
  /** Requests that offer no tools: a supervisor's, a compactor's or a reflection's. */
  helperCalls = 0;
  /** Why it first refused a request. */
  firstFault: string | undefined;

  private origin = '';
  /** How many requests each task has made. */
  private readonly turns = new Map<number, number>();
  private steps = 0;
  private admitAll = (): void => {};
  private readonly allInFlight = new Promise<void>((resolve) => (this.admitAll = resolve));

  private readonly server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, reply) => {
    if (request.method === 'GET') return this.serveDownload(request.url ?? '', reply);
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => void this.serve(Buffer.concat(chunks), reply));
  });

  /** With `isEqualWork`, each prompt must hold its whole history, and no helper may call. */
  constructor(
    private readonly job: Job,
    private readonly script: Script,
    private readonly isEqualWork: boolean,
  ) {}

  /** Returns the base URL. */
  async listen(): Promise<string> {
    await once(this.server.listen({ port: 0, host: '127.0.0.1', backlog: BACKLOG }), 'listening');
    this.origin = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return `${this.origin}/v1`;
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

  private serveDownload(path: string, response: ServerResponse): void {
    const file = this.script.download?.(path);
    if (file) response.writeHead(200, { 'content-type': file.type }).end(file.content);
    else response.writeHead(404).end();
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
    this.checkResults(messages, task, reads);

    if (reads === this.job.reads) return { content: `FINAL ANSWER: ${answerTo(task)}` };
    const { name, input } = this.script.callOf(task, reads, this.origin);
    const call = { name, arguments: JSON.stringify(input) };
    const id = `call_${task}_${reads + 1}`;
    return { content: null, tool_calls: [{ id, type: 'function', function: call }] };
  }

  /** Frameworks hand a failed tool call to the model as text, so only the text proves a call. */
  private checkResults(messages: ChatMessage[], task: number, calls: number): void {
    const results = messages.filter(({ role }) => role === 'tool');
    for (let place = this.isEqualWork ? 0 : Math.max(0, calls - 1); place < calls; place++) {
      const { name, proof } = this.script.callOf(task, place, this.origin);
      const result = textOf(results.at(place - calls));
      if (result.includes(proof)) continue;
      const lack = `Request ${calls + 1} of task ${task} lacks what ${name} was to give`;
      throw new Error(`${lack}: ${JSON.stringify(result.slice(0, QUOTED_CHARS))}`);
    }
  }
}
