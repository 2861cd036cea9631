import { statSync } from 'node:fs';
import { join } from 'node:path';
import { codeEnvironment, INSIDE, type Job, type Launch, monitorCommand } from './launch.js';
import type { Bubblewrap } from './sandbox.js';
import { secretsIn, type View, viewOf } from './view.js';

const SYSTEM = [
  ...['/usr', '/bin', '/lib', '/lib32', '/lib64', '/nix/store'],
  ...['/etc/alternatives', '/etc/fonts', '/etc/ld.so.cache', '/etc/matplotlibrc'],
  ...['Cellar', 'lib', 'opt'].map((part) => `/home/linuxbrew/.linuxbrew/${part}`),
];
const FONT_CACHE = '/var/cache/fontconfig';
const ISOLATED = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];

/** Options that show a program the system's own files, and one folder to write in. */
export function onlyFolder(folder: string): string[] {
  return [
    ...ISOLATED,
    ...['--proc', '/proc', '--dev', '/dev'],
    ...mountsOf(viewOf([...SYSTEM, FONT_CACHE], [])),
    ...['--bind', folder, INSIDE.workspace, '--chdir', INSIDE.workspace],
    ...['--remount-ro', '/dev', '--remount-ro', '/'],
  ];
}

export function launchInBubblewrap(sandbox: Bubblewrap, job: Job): Launch {
  const { program, python, hidden, isOld } = sandbox;
  const size = isOld ? [] : ['--size', String(job.limits.tmpBytes)];
  const options = [
    ISOLATED,
    // In a user namespace of its own, code could mount a temporary folder of any size.
    isOld ? [] : ['--unshare-user', '--disable-userns'],
    // Code cannot signal process 1, and when that ends every other process is killed.
    ['--as-pid-1'],
    ['--hostname', 'sandbox'],
    ['--proc', '/proc', '--dev', '/dev'],
    [...size, '--tmpfs', '/dev/shm'],
    [...size, '--tmpfs', '/tmp'],
    mountsOf(viewOf([...SYSTEM, ...python.needs], hidden)),
    ['--bind', job.workspace, INSIDE.workspace, '--chdir', INSIDE.workspace],
    coversIn(job.workspace, hidden),
    ['--remount-ro', '/dev', '--remount-ro', '/'],
  ];
  const monitor = monitorCommand(job, {
    executable: python.executable,
    scratch: INSIDE.scratch,
    unlimited: isOld ? ['/tmp', '/dev/shm'] : [],
  });
  return {
    command: [program, ...options.flat(), '--', ...monitor],
    environment: codeEnvironment(INSIDE, python),
  };
}

function coversIn(workspace: string, hidden: string[]): string[] {
  const { files, folders, parents } = secretsIn(workspace, hidden);
  const inside = (name: string): string => join(INSIDE.workspace, name);
  return [
    // A mount point cannot be renamed.
    ...parents.flatMap((name) => ['--bind', join(workspace, name), inside(name)]),
    ...folders.flatMap((name) => ['--tmpfs', inside(name), '--remount-ro', inside(name)]),
    ...files.flatMap((name) => ['--ro-bind', '/dev/null', inside(name)]),
  ];
}

function mountsOf({ rules, links }: View): string[] {
  const mounts: string[] = [];
  // A cover turns read-only last, since what is shown beneath it needs a mount point.
  const seals: string[] = [];
  for (const { path, isShown } of rules) {
    if (isShown) {
      mounts.push('--ro-bind', path, path);
    } else if (statSync(path).isDirectory()) {
      mounts.push('--tmpfs', path);
      seals.push('--remount-ro', path);
    } else {
      mounts.push('--ro-bind', '/dev/null', path);
    }
  }
  for (const [path, target] of links) mounts.push('--symlink', target, path);
  return [...mounts, ...seals];
}
