import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, run } from './run.js';

/** `--engine-strict` refuses a library that does not allow this Node. */
const FLAGS = ['--engine-strict', '--prefer-offline', '--no-audit', '--no-fund'];

/** The checkout is built already. */
export async function pack(folder) {
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder];
  const [{ filename }] = JSON.parse(await run('npm', args, { cwd: ROOT }));
  return join(folder, filename);
}

/** The URL of a new repository with the checkout's files, committed or not. */
export async function commit(folder) {
  const repository = join(folder, 'lilith.git');
  await run('git', ['init', '--bare', repository]);
  const settings = ['user.name=Check', 'user.email=check@example.org', 'commit.gpgsign=false'];
  const common = [
    '--git-dir',
    repository,
    '--work-tree',
    ROOT,
    ...settings.flatMap((s) => ['-c', s]),
  ];
  await run('git', [...common, 'add', '--all'], { cwd: ROOT });
  await run('git', [...common, 'commit', '--no-verify', '-m', 'Check'], { cwd: ROOT });
  return `git+${pathToFileURL(repository)}`;
}

/** Gives the folder that it is in, that of the package, and that of its commands. */
export async function install(spec, place, folder) {
  await mkdir(folder);
  if (place === 'global') {
    await run('npm', ['install', '-g', '--prefix', folder, ...FLAGS, spec], { cwd: folder });
    return { folder, root: join(folder, 'lib/node_modules/lilith'), bin: join(folder, 'bin') };
  }
  await writeFile(join(folder, 'package.json'), '{ "private": true, "type": "module" }\n');
  await run('npm', ['install', ...FLAGS, spec], { cwd: folder });
  return {
    folder,
    root: join(folder, 'node_modules/lilith'),
    bin: join(folder, 'node_modules/.bin'),
  };
}
