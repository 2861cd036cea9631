import { execFile } from 'node:child_process';
import { statfs } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../protocol/errors.js';
import type { NatsSettings } from '../../runtime/nats/connection.js';
import type { Environment, Home } from '../settings/environment.js';
import { failed, ok, skipped, warning, type Finding } from './finding.js';

const GIGABYTE = 2 ** 30;
const CLUSTER_REPLICAS = 3;
const OPEN_STORE = fileURLToPath(new URL('./open-store.js', import.meta.url));
const DAMAGE = /MDB_(INVALID|CORRUPTED|PAGE_NOTFOUND)/;

export async function checkStore(home: Home): Promise<Finding[]> {
  try {
    await home.checkWritable();
    const fault = await faultOf(home.store);
    if (fault) return [fault];
    const { bavail, bsize } = await statfs(home.store);
    const free = (bavail * bsize) / GIGABYTE;
    const detail = `${home.store} opens, with ${free.toFixed(1)} GB free.`;
    if (free >= 1) return [ok('store', detail)];
    return [warning('store', detail, 'Free some space, or set LILITH_HOME to another disk.')];
  } catch (error) {
    return [failed('store', error, 'Set LILITH_HOME to a folder of your own on a local disk.')];
  }
}

/** In a process of its own, since reading a file that was cut short ends that process. */
function faultOf(folder: string): Promise<Finding | undefined> {
  return new Promise((resolve) => {
    execFile(process.execPath, [OPEN_STORE, folder], (error, stdout) => {
      if (!error) return resolve(undefined);
      const damage = error.signal ?? DAMAGE.exec(stdout)?.[0];
      if (!damage) return resolve(failed('store', stdout.trim() || error));
      const fix =
        'Restore that folder from a backup, or move it away to start with an empty store.';
      resolve(failed('store', `The store in ${folder} is damaged (${damage}).`, fix));
    });
  });
}

/** It makes no stream, and changes nothing on the server. */
export async function checkNats(environment: Environment, urls?: string): Promise<Finding[]> {
  if ((urls ?? environment.NATS_URL) === undefined) {
    return [skipped('nats', 'Only a cluster needs it. To check it, give --nats or set NATS_URL.')];
  }
  try {
    const { natsSettingsOf } = await import('../cluster/open.js');
    return [ok('nats', await describeServer(natsSettingsOf(environment, urls)))];
  } catch (error) {
    const fix = 'Check the address, and that the server was started as `nats-server -js`.';
    return [failed('nats', error, error instanceof InputError ? undefined : fix)];
  }
}

async function describeServer(settings: NatsSettings): Promise<string> {
  const { connectTo } = await import('../../runtime/nats/connection.js');
  const { checkServerVersion } = await import('../../runtime/nats/streams.js');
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
