import { withScratch } from '../scratch.js';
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
    const command = wardenCommand(job, {
      executable: python.executable,
      scratch,
      wrapper,
      unlimited: [scratch],
    });
    return runWarden({ command, environment: codeEnvironment(folders, python) }, job, signal);
  });
}
