// Finds a nats-server for the tests. Run as a script, it gets one without root if there is none.
import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { fetchDebianPackage, findDebianMirror } from './nats-server/debian.js';
import { fetchRelease, RELEASES_URL } from './nats-server/release.js';

/** Older servers can accept two rival appends to a replicated stream. */
const MIN_VERSION = '2.10.27';
const VERSION_TIME_LIMIT_MS = 10_000;
const CACHED = fileURLToPath(new URL('../.cache/nats-server', import.meta.url));

async function isUsable(path) {
  const { stdout } = await promisify(execFile)(path, ['--version'], {
    timeout: VERSION_TIME_LIMIT_MS,
  }).catch(() => ({ stdout: '' }));
  const version = /^nats-server: v(\d+\.\d+\.\d+)/.exec(stdout)?.[1];
  return version !== undefined && version.localeCompare(MIN_VERSION, 'en', { numeric: true }) >= 0;
}

/** Gives the first server that is new enough: NATS_SERVER, one on PATH, or the checkout's own. */
export async function findNatsServer() {
  const { NATS_SERVER, PATH = '' } = process.env;
  const onPath = PATH.split(delimiter).map((folder) => join(folder, 'nats-server'));
  for (const candidate of [NATS_SERVER, ...onPath, CACHED].filter(Boolean)) {
    if (await isUsable(resolve(candidate))) return resolve(candidate);
  }
  return undefined;
}

async function listSources({ releasesUrl, skip }) {
  const sources = [];
  const mirror = skip.includes('debian') ? undefined : await findDebianMirror();
  if (mirror) {
    sources.push({ name: 'Debian trixie', get: (folder) => fetchDebianPackage(mirror, folder) });
  }
  if (!skip.includes('release')) {
    sources.push({
      name: "its makers' release",
      get: (folder) => fetchRelease(releasesUrl, folder),
    });
  }
  return sources;
}

async function install(source) {
  await mkdir(dirname(CACHED), { recursive: true });
  // Beside its destination, so that the rename is atomic and no test finds half a file.
  const folder = await mkdtemp(`${CACHED}-`);
  try {
    const program = await source.get(folder);
    if (!(await isUsable(program))) throw new Error('the program is too old, or does not run here');
    await rename(program, CACHED);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function ensureNatsServer(options) {
  const { NATS_SERVER } = process.env;
  if (NATS_SERVER && !(await isUsable(resolve(NATS_SERVER)))) {
    console.error(
      `Ignoring NATS_SERVER: ${NATS_SERVER} is no nats-server ${MIN_VERSION} or later.`,
    );
  }
  if (await findNatsServer()) return true;

  for (const source of await listSources(options)) {
    console.error(`Getting nats-server from ${source.name}...`);
    try {
      await install(source);
      return true;
    } catch (error) {
      console.error(`That failed: ${error.message}`);
    }
  }
  console.error(
    `The cluster's tests need nats-server ${MIN_VERSION} or later, and none could be had. ` +
      'Put one on PATH, or set NATS_SERVER.',
  );
  return false;
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const { values } = parseArgs({
    options: {
      'releases-url': { type: 'string', default: RELEASES_URL },
      skip: { type: 'string', multiple: true, default: [] },
    },
  });
  const isThere = await ensureNatsServer({
    releasesUrl: values['releases-url'],
    skip: values.skip,
  });
  if (!isThere && process.env.CI) process.exitCode = 1;
}
