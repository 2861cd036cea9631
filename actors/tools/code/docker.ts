import { randomUUID } from 'node:crypto';
import { codeEnvironment, INSIDE, type Job, type Launch, wardenCommand } from './launch.js';
import type { Docker } from './sandbox.js';

export const DEFAULT_IMAGE = 'python:3.12-slim';

// Docker counts threads as processes.
const THREADS_PER_PROCESS = 4;

const CLIENT_VARIABLES = [
  ...['HOME', 'PATH', 'XDG_RUNTIME_DIR'],
  ...['DOCKER_HOST', 'DOCKER_CONTEXT', 'DOCKER_CONFIG', 'DOCKER_CERT_PATH', 'DOCKER_TLS_VERIFY'],
];

export function dockerClientEnvironment(
  environment: Record<string, string | undefined>,
): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const name of CLIENT_VARIABLES) {
    const value = environment[name];
    if (value) kept[name] = value;
  }
  return kept;
}

export function launchInDocker({ program, image, clientEnvironment }: Docker, job: Job): Launch {
  const { memoryBytes, processes, tmpBytes } = job.limits;
  const name = `lilith-${randomUUID()}`;
  // --mount takes one row of CSV.
  const source = `"source=${job.workspace.replaceAll('"', '""')}"`;
  const options = [
    ['--rm', '--interactive', '--name', name, '--pull', 'never', '--log-driver', 'none'],
    ['--network', 'none', '--read-only', '--cap-drop', 'ALL'],
    ['--security-opt', 'no-new-privileges'],
    ['--user', `${process.getuid?.()}:${process.getgid?.()}`],
    ['--memory', String(memoryBytes), '--memory-swap', String(memoryBytes)],
    ['--pids-limit', String(processes * THREADS_PER_PROCESS)],
    ['--tmpfs', `/tmp:rw,exec,mode=1777,size=${tmpBytes}`, '--shm-size', String(tmpBytes)],
    ['--mount', `type=bind,${source},target=${INSIDE.workspace}`, '--workdir', INSIDE.workspace],
    // `env -i` drops the proxy addresses, passwords and all, that the client adds from its config.
    ['--entrypoint', 'env'],
  ];
  const variables = Object.entries(codeEnvironment(INSIDE)).map((entry) => entry.join('='));
  const warden = wardenCommand(job, { executable: 'python3', scratch: INSIDE.scratch });
  return {
    command: [program, 'run', ...options.flat(), image, '-i', ...variables, ...warden],
    environment: clientEnvironment,
    killCommand: [program, 'rm', '--force', name],
  };
}
