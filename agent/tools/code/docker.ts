import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { codeEnvironment, INSIDE, type Job, type Launch, monitorCommand } from './launch.js';
import type { Docker } from './sandbox.js';
import { secretsIn } from './view.js';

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

export function launchInDocker(sandbox: Docker, job: Job): Launch {
  const { program, image, hidden, clientEnvironment } = sandbox;
  const { memoryBytes, processes, tmpBytes } = job.limits;
  const name = `lilith-${randomUUID()}`;
  const options = [
    ['--rm', '--interactive', '--name', name, '--pull', 'never', '--log-driver', 'none'],
    ['--network', 'none', '--read-only', '--cap-drop', 'ALL'],
    ['--security-opt', 'no-new-privileges'],
    ['--user', `${process.getuid?.()}:${process.getgid?.()}`],
    ['--memory', String(memoryBytes), '--memory-swap', String(memoryBytes)],
    ['--pids-limit', String(processes * THREADS_PER_PROCESS)],
    ['--tmpfs', `/tmp:rw,exec,mode=1777,size=${tmpBytes}`, '--shm-size', String(tmpBytes)],
    mountsOf(job.workspace, hidden),
    ['--workdir', INSIDE.workspace],
    // `env -i` drops the proxy addresses, passwords and all, that the client adds from its config.
    ['--entrypoint', 'env'],
  ];
  const variables = Object.entries(codeEnvironment(INSIDE)).map((entry) => entry.join('='));
  const monitor = monitorCommand(job, { executable: 'python3', scratch: INSIDE.scratch });
  return {
    command: [program, 'run', ...options.flat(), image, '-i', ...variables, ...monitor],
    environment: clientEnvironment,
    killCommand: [program, 'rm', '--force', name],
  };
}

function mountsOf(workspace: string, hidden: string[]): string[] {
  const { files, folders, parents } = secretsIn(workspace, hidden);
  const target = (name: string): string => `target=${join(INSIDE.workspace, name)}`;
  const bind = (name: string): string[] => [
    'type=bind',
    `source=${join(workspace, name)}`,
    target(name),
  ];
  const mounts = [
    // A mount point cannot be renamed.
    ...['.', ...parents].map(bind),
    ...folders.map((name) => ['type=tmpfs', target(name), 'readonly']),
    ...files.map((name) => ['type=bind', 'source=/dev/null', target(name), 'readonly']),
  ];
  // --mount takes one row of CSV.
  const quoted = (field: string): string => `"${field.replaceAll('"', '""')}"`;
  return mounts.flatMap((fields) => ['--mount', fields.map(quoted).join(',')]);
}
