import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { replicatedWorkspaces } from '../../../dist/agent/loop/workspaces/replicated.js';
import { Suspended } from '../../../dist/runtime/errors.js';
import { hostActors } from '../../../dist/runtime/host/host.js';

export const LARGE = 2 ** 21;

/** Writes a large file, ends as its message says, and never closes its workspace. */
export const hoarder = { role: 'hoarder', accepts: z.string(), replies: z.string() };

const ENDINGS = {
  replies: () => 'Done.',
  crashes: () => Promise.reject(new Error('It broke.')),
  waits: () => Promise.reject(new Suspended('outage', 'It is away.')),
};

const workspacesOf = async ({ cacheFolder }) => replicatedWorkspaces(await cacheFolder());

async function receive(ending, context) {
  const workspace = (await workspacesOf(context)).open(context, []);
  const write = () => writeFileSync(join(workspace.folder, 'large'), Buffer.alloc(LARGE));
  await workspace.step('write', 'write', () => ({ text: write() }));
  return ENDINGS[ending]();
}

const cleanUp = async (context) => (await workspacesOf(context)).clear(context);

export default ({ port }) => hostActors(port, [{ ...hoarder, receive, cleanUp }]);
