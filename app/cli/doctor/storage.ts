import { statfs } from 'node:fs/promises';
import { InputError } from '../../../protocol/errors.js';
import { EmbeddedFiles } from '../../../runtime/embedded/files.js';
import type { NatsSettings } from '../../../runtime/nats/connection.js';
import { FILE_FIX, RESTORE_FIX, StoreDamaged } from '../../../runtime/store/damage.js';
import { Store, storesIn } from '../../../runtime/store/store.js';
import type { Environment, Home } from '../../settings/environment.js';
import { failed, ok, skipped, warning, type Finding } from './finding.js';

const GIGABYTE = 2 ** 30;
const CLUSTER_REPLICAS = 3;

export async function checkStore(home: Home): Promise<Finding[]> {
  try {
    await home.checkWritable();
    const damage = [...(await findDamage(home.store)), ...(await findDamagedCopies(home))];
    if (damage.length > 0) return damage;
    const { bavail, bsize } = await statfs(home.store);
    const free = (bavail * bsize) / GIGABYTE;
    const detail = `${home.store} is whole, with ${free.toFixed(1)} GB free.`;
    if (free >= 1) return [ok('store', detail)];
    return [warning('store', detail, 'Free some space, or set LILITH_HOME to another disk.')];
  } catch (error) {
    if (error instanceof StoreDamaged) return [failed('store', error.finding, RESTORE_FIX)];
    return [failed('store', error, 'Set LILITH_HOME to a folder of your own on a local disk.')];
  }
}

async function findDamage(folder: string): Promise<Finding[]> {
  const lines = await Store.use(folder, async (store) => {
    store.ensureChecked();
    const files = new EmbeddedFiles(store);
    return [
      ...(await files.findDamaged()).map((path) => `The stored file ${path} is damaged.`),
      ...files.findMissing().map((path) => `The stored file ${path} is missing.`),
    ];
  });
  return lines.length === 0 ? [] : [failed('store', lines.join('\n'), FILE_FIX)];
}

async function findDamagedCopies(home: Home): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const folder of await storesIn(home.clusters)) {
    await Store.use(folder, (store) => store.ensureChecked()).catch((error: unknown) => {
      if (!(error instanceof StoreDamaged)) throw error;
      const fix = `It is only a copy of a cluster's data. Stop what uses it, and delete ${folder}.`;
      findings.push(failed('store', error.finding, fix));
    });
  }
  return findings;
}

/** It makes no stream, and changes nothing on the server. */
export async function checkNats(environment: Environment, urls?: string): Promise<Finding[]> {
  if ((urls ?? environment.NATS_URL) === undefined) {
    return [skipped('nats', 'Only a cluster needs it. To check it, give --nats or set NATS_URL.')];
  }
  try {
    const { natsSettingsOf } = await import('../../host/cluster.js');
    return [ok('nats', await describeServer(natsSettingsOf(environment, urls)))];
  } catch (error) {
    const fix = 'Check the address, and that the server was started as `nats-server -js`.';
    return [failed('nats', error, error instanceof InputError ? undefined : fix)];
  }
}

async function describeServer(settings: NatsSettings): Promise<string> {
  const { connectTo } = await import('../../../runtime/nats/connection.js');
  const { checkServerVersion } = await import('../../../runtime/nats/streams.js');
  const connection = await connectTo(settings);
  try {
    const { version = '', cluster } = connection.info ?? {};
    checkServerVersion(version, cluster ? CLUSTER_REPLICAS : 1);
    await connection.jetstreamManager().catch((cause: unknown) => {
      throw new Error('The server answers, and its JetStream does not.', { cause });
    });
    return `${version} at ${connection.getServer()}, with JetStream.`;
  } finally {
    await connection.close();
  }
}
