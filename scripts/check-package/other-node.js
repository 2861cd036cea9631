import { join } from 'node:path';
import { run } from './run.js';

const WANTED = process.versions.node.startsWith('20.') ? 24 : 20;
const HOW_TO_GET = `Set OTHER_NODE to the path of a Node ${WANTED}, or install micromamba, which fetches one.`;

async function fetchNode(folder) {
  const isThere = await run('micromamba', ['--version']).then(
    () => true,
    () => false,
  );
  if (!isThere) return undefined;
  const prefix = join(folder, 'node');
  const channel = ['--override-channels', '-c', 'conda-forge'];
  await run('micromamba', ['create', '-y', '-q', '-p', prefix, ...channel, `nodejs=${WANTED}`]);
  return join(prefix, 'bin/node');
}

/** Undefined if there is none, which only CI takes for a failure. */
export async function findOtherNode(folder) {
  const path = process.env.OTHER_NODE || (await fetchNode(folder));
  if (path) return { path, version: (await run(path, ['--version'])).trim() };
  if (process.env.CI) throw new Error(HOW_TO_GET);
  console.log(`Skipped: the checks on a second version of Node. ${HOW_TO_GET}`);
  return undefined;
}
