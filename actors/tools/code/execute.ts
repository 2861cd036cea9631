import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchInBubblewrap } from './bubblewrap.js';
import { launchInDocker } from './docker.js';
import { codeEnvironment, type Job, wardenCommand } from './launch.js';
import { sandboxExecWrapper } from './sandbox-exec.js';
import type { Confinement, SandboxExec, Unconfined } from './sandbox.js';
import { type Outcome, runWarden } from './warden.js';

/** Runs the job's code. When this settles, the processes that it started are gone. */
export function execute(
  confinement: Confinement,
  job: Job,
  signal?: AbortSignal,
): Promise<Outcome> {
  switch (confinement.kind) {
    case 'bubblewrap':
      return runWarden(launchInBubblewrap(confinement, job), job, signal);
    case 'docker':
      return runWarden(launchInDocker(confinement, job), job, signal);
    default:
      return executeOnHost(confinement, job, signal);
  }
}

/** Runs `use` in a new folder, given by its real path, and then removes the folder. */
export async function withScratch<Result>(use: (path: string) => Promise<Result>): Promise<Result> {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'lilith-code-')));
  try {
    return await use(scratch);
  } finally {
    // Code can leave a folder that will not be removed, which is no reason to lose its output.
    await rm(scratch, { recursive: true, force: true }).catch(() => undefined);
  }
}

/** These confinements have no file system of their own, so code sees this machine's paths. */
function executeOnHost(
  confinement: SandboxExec | Unconfined,
  job: Job,
  signal?: AbortSignal,
): Promise<Outcome> {
  return withScratch((scratch) => {
    const { python } = confinement;
    const folders = { workspace: job.workspace, scratch };
    const wrapper =
      confinement.kind === 'sandbox-exec' ? sandboxExecWrapper(confinement, folders) : undefined;
    const command = wardenCommand(job, { executable: python.executable, scratch, wrapper });
    return runWarden({ command, environment: codeEnvironment(folders, python) }, job, signal);
  });
}
