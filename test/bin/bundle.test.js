import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, readFile, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isBundleCurrent, LICENCES } from '../../bin/entry.js';
import { COMPILED } from '../../scripts/bundle/loader.cjs';
import { docx, pdf } from '../agent/tools/files/documents.js';
import { withFolder } from '../support/folder.js';
import { testIf } from '../support/shared.js';

const testWithBundle = testIf(test, isBundleCurrent(), 'no current bundle: run npm run build');

const LILITH = fileURLToPath(new URL('../../bin/lilith', import.meta.url));
const LIST_SCRIPTS = fileURLToPath(new URL('./list-scripts.cjs', import.meta.url));

/** Commander and the flags take two thirds of this, and zod alone would take more. */
const MAX_HELP_CHARS = 300_000;

const node = (args, options) => promisify(execFile)(process.execPath, args, options);

const BOTH_BUILDS = {
  'package.json': '{ "type": "module" }',
  'dist/app/cli/main.js': "console.log('compiled');",
  'dist/bundle/loader.cjs': "exports.load = () => ({ default: console.log('bundled') });",
};

/** Which build `lilith` runs when these files were written in this order. */
function buildRunAfter(...paths) {
  const files = { ...BOTH_BUILDS, ...Object.fromEntries(paths.map((path) => [path, ''])) };
  return withFolder(files, async (folder) => {
    await cp(new URL('../../bin', import.meta.url), join(folder, 'bin'), { recursive: true });
    for (const [time, path] of paths.entries()) await utimes(join(folder, path), time, time);
    const { stdout } = await node([join(folder, 'bin/lilith')]);
    return stdout.trim();
  });
}

test('a command runs the bundle only if it is whole, and newer than the code and the libraries', async () => {
  const [code, libraries] = ['dist/.tsbuildinfo', 'package-lock.json'];
  const bundle = 'dist/bundle/LICENCES.txt';

  assert.is(await buildRunAfter(libraries, code, bundle), 'bundled');
  assert.is(await buildRunAfter(bundle), 'bundled', 'as in an installed package');
  assert.is(await buildRunAfter(libraries, bundle, code), 'compiled');
  assert.is(await buildRunAfter(code, bundle, libraries), 'compiled');
  assert.is(await buildRunAfter(), 'compiled');
});

testWithBundle("--help loads no command's code, and compiles none that the build has", async () => {
  const { stderr } = await node(['--require', LIST_SCRIPTS, LILITH, '--help']);

  const scripts = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const chars = scripts.reduce((sum, script) => sum + script.chars, 0);
  assert.ok(chars < MAX_HELP_CHARS, `${chars} characters: import lazily in app/cli/`);
  const isBuiltByThisNode = existsSync(join(LICENCES, '..', COMPILED));
  assert.ok(scripts.every(({ isCompiled }) => isCompiled === isBuiltByThisNode));
});

const FRENCH_PLUGIN = `await Promise.resolve();
export default ({ z }) => {
  const run = () => z.string().safeParse(1, { error: z.locales.fr().localeError }).error.message;
  return { tools: [{ name: 'moan', description: 'Moan.', effect: 'read', input: z.object({}), run }] };
};`;

testWithBundle('a plugin may await at its top level, and gets all of zod', () =>
  withFolder({ 'plugin.mjs': FRENCH_PLUGIN }, async (cwd) => {
    const command = [LILITH, 'tool', 'run', 'moan', '--plugin', 'plugin.mjs'];

    assert.match((await node(command, { cwd, env: { LILITH_HOME: cwd } })).stdout, 'invalide');
  }),
);

testWithBundle('the parsers of pages and documents work from the bundle', async () => {
  const { downloadToText } = await import('../../dist/bundle/actors.tools.web.page.to-text.js');
  const downloads = [
    '<html><body><p>Marmalade</p></body></html>',
    pdf([[72, 700, 'Marmalade']]),
    docx('<w:p><w:r><w:t>Marmalade</w:t></w:r></w:p>'),
    parquetWriteBuffer({ columnData: [{ name: 'jam', data: ['Marmalade'] }] }),
  ];

  for (const content of downloads) {
    const download = { url: 'https://site.test/', contentType: '', disposition: '' };
    assert.match(await downloadToText({ ...download, bytes: Buffer.from(content) }), 'Marmalade');
  }
});

testWithBundle('the bundle carries the licences of the libraries in it', async () => {
  const licences = await readFile(LICENCES, 'utf8');

  for (const name of ['zod', 'openai', '@mozilla/readability']) {
    const folder = new URL(`../../node_modules/${name}/`, import.meta.url);
    const file = name.startsWith('@') ? 'LICENSE.md' : 'LICENSE';
    assert.ok(licences.includes(await readFile(new URL(file, folder), 'utf8')), name);
  }
});

test.run();
