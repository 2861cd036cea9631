import type { Command, Folders } from './launch.js';
import type { SandboxExec } from './sandbox.js';
import { viewOf } from './view.js';

// Not all of /System: the user's own files are also at /System/Volumes/Data.
const SYSTEM = [
  ...['/usr', '/bin', '/nix/store', '/Library/Apple', '/Library/Fonts'],
  ...['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes'],
  ...['/private/var/db/dyld', '/private/var/db/timezone', '/private/var/select'],
  ...['Cellar', 'lib', 'opt'].map((part) => `/opt/homebrew/${part}`),
];

// The sysctl names are listed, since kern.procargs2 gives other processes' environments.
const BASE_PROFILE = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow ipc-posix-sem)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.usrstack64"
    "kern.version" "kern.sysv.semmns"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))`;

/** The command that confines the program named after it. In a profile, the last match wins. */
export function sandboxExecWrapper(sandbox: SandboxExec, folders: Folders): Command {
  const { rules } = viewOf([...SYSTEM, ...sandbox.python.needs], sandbox.hidden);
  const grants = [
    ...rules.map(({ path, isShown }) => ({
      path,
      action: isShown ? 'allow file-read* file-map-executable' : 'deny file-read-data',
    })),
    { path: folders.workspace, action: 'allow file-read* file-write*' },
    { path: folders.scratch, action: 'allow file-read* file-write*' },
  ];
  // Paths go in as parameters, so that no name can be read as part of the profile.
  const lines = grants.map(({ action }, index) => `(${action} (subpath (param "PATH_${index}")))`);
  const parameters = grants.flatMap(({ path }, index) => ['-D', `PATH_${index}=${path}`]);
  return [sandbox.program, '-p', [BASE_PROFILE, ...lines].join('\n'), ...parameters];
}
