import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { HistoryRow } from '../../../protocol/goal/history.js';
import { hygieneOf, type Hygiene } from '../../../actors/goal/hygiene.js';
import { historyOfRun } from '../../../benchmarks/driver/history.js';
import { InputError } from '../../../protocol/errors.js';
import type { Backend } from '../../../runtime/backend.js';
import { EmbeddedBackend } from '../../../runtime/embedded/backend.js';
import { STORE_FILE } from '../../../runtime/store/store.js';
import { Runs } from '../runs/runs.js';
import { Home, type Environment } from '../../settings/environment.js';
import { GoalRecords } from './records.js';

type Subject = { goal_id: string } | { run_id: string };

interface AuditOptions {
  limit: number;
  nats?: string;
}

/** Reads a compact index, and leaves the home or cluster as it was. */
export async function audit(
  environment: Environment,
  subject: Subject,
  { limit, nats }: AuditOptions,
): Promise<Subject & Hygiene> {
  const home = new Home(environment);
  async function read(backend: Backend): Promise<HistoryRow[]> {
    try {
      if ('goal_id' in subject) {
        return (await GoalRecords.open(backend, subject.goal_id)).history(2 * limit);
      }
      return historyOfRun(backend, await new Runs(home, backend).require(subject.run_id));
    } finally {
      await backend.close();
    }
  }
  const rows = await (nats === undefined
    ? read(await openExisting(home))
    : inCluster(environment, nats, read));
  return { ...subject, ...hygieneOf(rows, limit) };
}

function openExisting(home: Home): Promise<Backend> {
  if (existsSync(join(home.store, STORE_FILE))) return EmbeddedBackend.open(home.store);
  throw new InputError(`There is no goal or run in ${home.root}.`);
}

/** A cluster's journals are read through a cache, which here is not the home's. */
async function inCluster<Result>(
  environment: Environment,
  urls: string,
  read: (backend: Backend) => Promise<Result>,
): Promise<Result> {
  const { openCluster } = await import('../../host/cluster.js');
  const LILITH_HOME = await mkdtemp(join(tmpdir(), 'lilith-audit-'));
  try {
    const options = { urls, isReadOnly: true, warn: () => {} };
    return await read(await openCluster({ ...environment, LILITH_HOME }, options));
  } finally {
    await rm(LILITH_HOME, { recursive: true, force: true });
  }
}
