// Unpacks Debian's nats-server package with an apt state of its own, which needs no root.
import { execFile } from 'node:child_process';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';
const DEBIAN_SUITES = ['bullseye', 'bookworm', 'trixie', 'forky', 'sid'];
const TIME_LIMIT_MS = 120_000;

function run(command, args, cwd) {
  return promisify(execFile)(command, args, { cwd, timeout: TIME_LIMIT_MS });
}

async function listIndexes(flags) {
  const format = '$(REPO_URI) $(RELEASE) $(COMPONENT) $(LABEL)';
  const { stdout } = await run('apt-get', ['indextargets', '--format', format, ...flags]).catch(
    () => ({ stdout: '' }),
  );
  return stdout.split('\n').map((line) => {
    const [uri, suite, component, ...label] = line.split(' ');
    return { uri, suite, component, label: label.join(' ') };
  });
}

/** Gives the address of the Debian archive in this machine's apt sources, if they have one. */
export async function findDebianMirror() {
  const labelled = (await listIndexes([])).find(({ label }) => label === 'Debian');
  if (labelled) return labelled.uri;
  // Before its first update, apt knows a source only by its suite.
  return (await listIndexes(['--no-release-info'])).find(
    ({ suite, component }) => DEBIAN_SUITES.includes(suite) && component === 'main',
  )?.uri;
}

/** Works in `folder`, and gives the program's path. apt checks the signatures. */
export async function fetchDebianPackage(mirror, folder, suite = 'trixie') {
  for (const name of ['lists/partial', 'cache', 'parts']) {
    await mkdir(join(folder, name), { recursive: true });
  }
  await writeFile(
    join(folder, 'sources.list'),
    `deb [signed-by=${KEYRING}] ${mirror} ${suite} main\n`,
  );
  await writeFile(
    join(folder, 'apt.conf'),
    `Dir::Etc::sourcelist "${folder}/sources.list";
     Dir::Etc::sourceparts "${folder}/parts";
     Dir::State::lists "${folder}/lists";
     Dir::Cache "${folder}/cache";
     Acquire::Languages "none";
     Acquire::http::Timeout "15";
     APT::Update::Error-Mode "any";
     // The machine's hooks would act on its own apt state.
     #clear APT::Update::Pre-Invoke;
     #clear APT::Update::Post-Invoke;
     #clear APT::Update::Post-Invoke-Success;
    `,
  );
  const apt = (...args) => run('apt-get', ['-qq', '-c', 'apt.conf', ...args], folder);
  await apt('update');
  await apt('download', `nats-server/${suite}`);

  const archive = (await readdir(folder)).find((name) => name.endsWith('.deb'));
  await run('dpkg-deb', ['--extract', archive, 'root'], folder);
  return join(folder, 'root/usr/sbin/nats-server');
}
