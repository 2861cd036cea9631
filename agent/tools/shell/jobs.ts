import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { bundled } from '../../bundle.js';
import { fingerprint } from '../../../protocol/codec.js';
import type { JobContext } from '../../../protocol/job-context.js';
import { isAlive, type ProcessIdentity } from '../../../runtime/store/process-identity.js';
import { oneLine } from '../../text/one-line.js';
import type { ProgramOptions } from '../program.js';
import { ToolError } from '../tool.js';
import { shownOf } from './command.js';

const MAX_RUNNING = 16;
const KEPT_MS = 7 * 24 * 3600 * 1000;
const LOOK_INTERVAL_MS = 25;
const STOP_LIMIT_MS = 10_000;
const MAX_COMMAND_CHARS = 100;
const EVERY_JOB = 'all';
const JOBS = 'jobs';
/** A file that says whose jobs a folder holds, since its name is a hash. */
const OWNER = 'owner';

export interface Order extends Pick<ProgramOptions, 'folder' | 'environment' | 'timeLimitMs'> {
  command: string;
  /** Where the job's record is kept. */
  file: string;
}

export interface JobRecord {
  command: string;
  keeper: ProcessIdentity;
  /** The end of what it printed. */
  output: string;
  /** The size of all that it printed. */
  bytes: number;
  ending?: string;
}

interface Job extends JobRecord {
  id: string;
  isRunning: boolean;
}

/** The background commands of one user in one folder. Any later process can see and stop them. */
export class Jobs {
  private constructor(
    private readonly folder: string,
    private readonly owner: string,
  ) {}

  static at(home: string, { user, folder }: JobContext): Jobs {
    return new Jobs(join(home, JOBS, fingerprint(user, folder)), fingerprint(user));
  }

  /**
   * Stops and erases a user's jobs, and says whether there were any. Version 0.1.0 named no owner,
   * so its jobs are found by the `folders` in which the user has worked.
   */
  static async erase(home: string, user: string, folders: string[]): Promise<boolean> {
    const known = new Set(folders.map((folder) => fingerprint(user, folder)));
    let hadAny = false;
    for (const name of await readdir(join(home, JOBS)).catch(() => [])) {
      const folder = join(home, JOBS, name);
      const owner = await readFile(join(folder, OWNER), 'utf8').catch(() => '');
      if (owner !== fingerprint(user) && !known.has(name)) continue;
      await new Jobs(folder, owner).stop(EVERY_JOB);
      await rm(folder, { recursive: true, force: true });
      hadAny = true;
    }
    return hadAny;
  }

  async start(order: Omit<Order, 'file'>): Promise<string> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(join(this.folder, OWNER), this.owner);
    const jobs = await this.all();
    if (jobs.filter(({ isRunning }) => isRunning).length >= MAX_RUNNING) {
      throw new ToolError(`${MAX_RUNNING} background jobs are running. Stop one first.`);
    }
    await this.forgetOld(jobs);
    const id = `job-${randomBytes(4).toString('hex')}`;
    await startKeeper({ ...order, file: this.fileOf(id) });
    return `Started ${id}. Call run_shell with job="${id}" to see its output, and stop=true to stop it.`;
  }

  async show(id: string): Promise<string> {
    const jobs = await this.named(id);
    if (id === EVERY_JOB) return jobs.map(headingOf).join('\n') || 'There are no background jobs.';
    return jobs.map((job) => `${headingOf(job)}\n${outputOf(job)}`).join('\n');
  }

  async stop(id: string, signal?: AbortSignal): Promise<string> {
    const keepers = (await this.named(id)).filter((job) => job.isRunning).map((job) => job.keeper);
    for (const { pid } of keepers) process.kill(pid, 'SIGTERM');
    const deadline = Date.now() + STOP_LIMIT_MS;
    while (keepers.some(isAlive) && Date.now() < deadline) {
      await delay(LOOK_INTERVAL_MS, undefined, { signal });
    }
    return this.show(id);
  }

  private async named(id: string): Promise<Job[]> {
    const jobs = (await this.all()).filter((job) => id === EVERY_JOB || job.id === id);
    if (jobs.length > 0 || id === EVERY_JOB) return jobs;
    throw new ToolError(`There is no job ${id} in this folder. job="${EVERY_JOB}" lists them.`);
  }

  private async all(): Promise<Job[]> {
    const names = await readdir(this.folder).catch(() => []);
    const ids = names.flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
    // A record that a power cut left empty is no job.
    const jobs = await Promise.all(ids.map((id) => this.read(id).catch(() => [])));
    return jobs.flat();
  }

  private async read(id: string): Promise<Job> {
    const load = async (): Promise<JobRecord> =>
      JSON.parse(await readFile(this.fileOf(id), 'utf8')) as JobRecord;
    const record = await load();
    if (record.ending) return { ...record, id, isRunning: false };
    if (isAlive(record.keeper)) return { ...record, id, isRunning: true };
    // It may have ended just now.
    return { ...(await load()), id, isRunning: false };
  }

  private async forgetOld(jobs: Job[]): Promise<void> {
    for (const { id } of jobs.filter(({ isRunning }) => !isRunning)) {
      const { mtimeMs } = await stat(this.fileOf(id));
      if (Date.now() - mtimeMs > KEPT_MS) await rm(this.fileOf(id), { force: true });
    }
  }

  private fileOf(id: string): string {
    return join(this.folder, `${id}.json`);
  }
}

async function startKeeper(order: Order): Promise<void> {
  const keeper = fork(bundled('background-job'), {
    env: {},
    cwd: '/',
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    detached: true,
  });
  await new Promise((resolve, reject) => {
    keeper.once('message', resolve).on('error', reject);
    keeper.once('disconnect', () =>
      reject(new ToolError('The background job could not be started.')),
    );
    keeper.send(order);
  });
  if (keeper.connected) keeper.disconnect();
  keeper.unref();
}

function headingOf({ id, command, isRunning, ending = 'was cut off' }: Job): string {
  return `${id} ${isRunning ? 'is running' : ending}: ${oneLine(command, MAX_COMMAND_CHARS)}`;
}

function outputOf({ output, bytes }: Job): string {
  const shown = shownOf(output) || '[It has printed nothing.]';
  return bytes > Buffer.byteLength(output) ? `[The end of ${bytes} bytes:]\n${shown}` : shown;
}
