import { join } from 'node:path';
import type { Command, Folders } from './launch.js';
import type { SandboxExec } from './sandbox.js';
import { secretsIn, viewOf } from './view.js';

// Not all of /System: the user's own files are also at /System/Volumes/Data.
const SYSTEM = [
  ...['/usr', '/bin', '/nix/store', '/Library/Apple', '/Library/Fonts'],
  ...['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes'],
  ...['/private/var/db/dyld', '/private/var/db/timezone', '/private/var/select'],
  ...['Cellar', 'lib', 'opt'].map((part) => `/opt/homebrew/${part}`),
];

// Every rule for a path names the same operations, so that order alone decides between them.
const READ = 'file-read-data file-read-xattr file-map-executable';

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
  const secrets = secretsIn(folders.workspace, sandbox.hidden);

  const profile = [BASE_PROFILE];
  // Paths go in as parameters, so that no name can be read as part of the profile.
  const parameters: string[] = [];
  const add = (action: string, path: string, reach = 'subpath'): void => {
    const name = `PATH_${profile.length}`;
    profile.push(`(${action} (${reach} (param "${name}")))`);
    parameters.push('-D', `${name}=${path}`);
  };

  for (const { path, isShown } of rules) add(isShown ? `allow ${READ}` : `deny ${READ}`, path);
  for (const path of [folders.workspace, folders.scratch]) add(`allow ${READ} file-write*`, path);
  for (const name of [...secrets.files, ...secrets.folders]) {
    add(`deny ${READ} file-write*`, join(folders.workspace, name));
  }
  for (const name of secrets.parents) {
    add('deny file-write-unlink', join(folders.workspace, name), 'literal');
  }
  return [sandbox.program, '-p', profile.join('\n'), ...parameters];
}
