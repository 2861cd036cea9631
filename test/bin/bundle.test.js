import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { docx, pdf } from '../agent/tools/files/documents.js';
import { withFolder } from '../support/folder.js';

const LILITH = fileURLToPath(new URL('../../bin/lilith', import.meta.url));
const BUNDLE = new URL('../../dist/bundle/', import.meta.url);

/** Commander and the flags take two thirds of this, and zod alone would take more. */
const MAX_HELP_CHARS = 200_000;

const node = (args, options) => promisify(execFile)(process.execPath, args, options);

/** The files of the bundle that this one imports, itself included, without the lazy ones. */
async function loadedWith(name, sizes = new Map()) {
  const text = await readFile(new URL(name, BUNDLE), 'utf8');
  sizes.set(name, text.length);
  for (const [, chunk] of text.matchAll(/\b(?:from|import)\s*"(\.\/[^"]+)"/g)) {
    if (!sizes.has(chunk)) await loadedWith(chunk, sizes);
  }
  return sizes;
}

test("--help loads no command's code", async () => {
  const sizes = await loadedWith('./lilith.js');

  const chars = [...sizes.values()].reduce((sum, size) => sum + size);
  assert.ok(sizes.size > 1);
  assert.ok(chars < MAX_HELP_CHARS, `${chars} characters: import lazily in app/cli/`);
});

const FRENCH_PLUGIN = `await Promise.resolve();
export default ({ z }) => {
  const run = () => z.string().safeParse(1, { error: z.locales.fr().localeError }).error.message;
  return { tools: [{ name: 'moan', description: 'Moan.', effect: 'read', input: z.object({}), run }] };
};`;

test('a plugin may await at its top level, and gets all of zod', () =>
  withFolder({ 'plugin.mjs': FRENCH_PLUGIN }, async (cwd) => {
    const command = [LILITH, 'tool', 'run', 'moan', '--plugin', 'plugin.mjs'];

    assert.match((await node(command, { cwd, env: { LILITH_HOME: cwd } })).stdout, 'invalide');
  }));

test('the parsers of pages and documents work from the bundle', async () => {
  const { downloadToText } = await import('../../dist/bundle/page-to-text.js');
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

test('the bundle carries the licences of the libraries in it', async () => {
  const licences = await readFile(new URL('LICENCES.txt', BUNDLE), 'utf8');

  for (const name of ['zod', 'openai', '@anthropic-ai/sdk']) {
    const folder = new URL(`../../node_modules/${name}/`, import.meta.url);
    assert.ok(licences.includes(await readFile(new URL('LICENSE', folder), 'utf8')), name);
  }
});

test.run();
