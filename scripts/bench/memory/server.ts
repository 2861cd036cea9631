import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { MemoryStats } from '../../../protocol/memory/index.js';

const LILITH = fileURLToPath(new URL('../../../../bin/lilith', import.meta.url));
const TOKEN = randomUUID();
const USER = 'benchmark';

/** `lilith serve` in a process of its own, and one user's calls to its memory routes. */
export class Server {
  private constructor(
    private readonly child: ChildProcess,
    private readonly url: string,
  ) {}

  /** It gets none of the caller's settings but these. By default, it searches by words alone. */
  static async start(
    home: string,
    settings: object = { LILITH_EMBEDDING_MODEL: 'off' },
  ): Promise<Server> {
    const child = spawn(process.execPath, [LILITH, 'serve', '--port', '0'], {
      cwd: dirname(home),
      env: { LILITH_HOME: home, LILITH_TOKEN: TOKEN, ...settings },
    });
    process.once('exit', () => child.kill('SIGKILL'));
    let problems = '';
    child.stderr.on('data', (chunk) => (problems += String(chunk)));
    for await (const url of createInterface(child.stdout)) return new Server(child, url);
    throw new Error(`lilith serve did not start. ${problems}`);
  }

  get<Reply>(route: string): Promise<Reply> {
    return this.call('GET', `${route}?user=${USER}&limit=1`);
  }

  post<Reply>(route: string, body: object): Promise<Reply> {
    return this.call('POST', route, JSON.stringify({ user: USER, ...body }));
  }

  diagnostics(): Promise<{ vectors_pending: number; memory: MemoryStats }> {
    return this.call('GET', `/v1/diagnostics?user=${USER}`);
  }

  /** Resident. */
  megabytes(): number {
    return Number(execFileSync('ps', ['-o', 'rss=', '-p', `${this.child.pid}`]).toString()) / 1024;
  }

  async stop(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    this.child.kill(signal);
    await once(this.child, 'exit');
  }

  private async call<Reply>(method: string, route: string, body?: string): Promise<Reply> {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const sent = request(new URL(route, `${this.url}/v1/nm2/`), { method, headers }).end(body);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const reply = await json(response);
    if (response.statusCode !== 200) throw new Error(`${route}: ${JSON.stringify(reply)}`);
    return reply as Reply;
  }
}
