import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { bundled } from '../../../agent/bundle.js';
import { InputError } from '../../../protocol/errors.js';
import type { Job } from '../../../protocol/organiser/records.js';
import type { loadAgents } from '../agents/load.js';
import type { Home } from '../../settings/environment.js';

const TIME_LIMIT_MS = 120_000;
const MAX_REPORT_BYTES = 64 * 2 ** 20;

export type Agents = Awaited<ReturnType<typeof loadAgents>>;

type Report = { agents: Agents; warnings: string[] } | { error: string };

/**
 * What `lilith ask` would load in a job's folder, with that folder's trust. Settings are found from the
 * current folder, which a server cannot change, so a short-lived process reads them there.
 */
export async function agentsOf(
  { folder, config }: Pick<Job, 'folder' | 'config'>,
  home: Home,
  warn: (warning: string) => void,
): Promise<Agents> {
  if (!existsSync(folder)) throw new InputError(`Its folder is gone: ${folder}`);
  const entry = fileURLToPath(bundled('load-agents'));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    config ? [entry, config] : [entry],
    {
      cwd: folder,
      // A relative home would lead elsewhere from there.
      env: { ...process.env, ...(process.env.LILITH_HOME && { LILITH_HOME: home.root }) },
      timeout: TIME_LIMIT_MS,
      maxBuffer: MAX_REPORT_BYTES,
    },
  );
  const report = JSON.parse(stdout) as Report;
  if ('error' in report) throw new InputError(report.error);
  for (const warning of report.warnings) warn(warning);
  // The job lives where its schedule does, whatever home the folder names.
  return { ...report.agents, user: { ...report.agents.user, home } };
}
