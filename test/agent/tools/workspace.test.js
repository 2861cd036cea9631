import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readBytes, replaceFile } from '../../../dist/agent/tools/files/disk.js';
import { Workspace } from '../../../dist/agent/tools/workspace.js';
import { withFolder } from '../../support/folder.js';
import { refusal, toolsIn } from './files/rig.js';

const FILES = { 'work/notes/a.txt': 'inside', 'other/b.txt': 'private', 'work-2/b.txt': 'private' };

/** A workspace with links of every kind, beside folders that it must not touch. */
function withLinks(use) {
  return withFolder(FILES, (folder) => {
    const root = join(folder, 'work');
    const links = {
      file: join(folder, 'other/b.txt'),
      folder: '../other',
      dangling: '../other/new.txt',
      loop: 'loop',
      near: 'notes/a.txt',
      'notes/sandboxed': '/workspace/notes/a.txt',
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
    return use(toolsIn(root), root, join(folder, 'other'));
  });
}

test('no path or link leads a file tool out of the workspace', () =>
  withLinks(async (tools, root, other) => {
    const paths = [
      '../other/b.txt',
      `${root}-2/b.txt`,
      '/workspace/../other',
      'none/../../other',
      'file',
      'folder/b.txt',
      'folder/new/c.txt',
      'dangling',
    ];
    for (const path of paths) {
      for (const tool of Object.values(tools)) {
        assert.match(await refusal(tool({ path, content: 'x', pattern: '.' })), 'outside');
      }
    }
    assert.equal(readdirSync(other), ['b.txt']);
    assert.is(readFileSync(join(other, 'b.txt'), 'utf8'), 'private');
  }));

test('searches do not follow links out of the workspace', () =>
  withLinks(async ({ glob, grep }) => {
    assert.match(await grep({ pattern: 'private' }), /^No lines match/);
    assert.is(await glob({ pattern: '**/b.txt' }), 'No files match.');
    assert.match(await refusal(glob({ pattern: '../*/*' })), 'inside the workspace');
  }));

test('links and absolute paths that stay inside work, as the host or the sandbox writes them', () =>
  withLinks(async ({ read_file }, root) => {
    for (const path of [
      'near',
      'notes/sandboxed',
      '/workspace/near',
      `${root}/near`,
      './notes/../near',
    ]) {
      assert.is(await read_file({ path }), 'inside');
    }
  }));

test('a workspace whose own folder is a link works', () =>
  withLinks(async (_, root) => {
    const tools = toolsIn(join(root, 'folder'));
    assert.is(await tools.list_files({}), 'b.txt (7 B)');
    assert.is(await tools.read_file({ path: 'b.txt' }), 'private');
  }));

test('a link that appears after its path was checked is not followed', () =>
  withLinks(async (_, root, other) => {
    const workspace = new Workspace(root);
    await refusal(readBytes(workspace, ['file']));
    await refusal(readBytes(workspace, ['folder', 'b.txt']));
    await refusal(replaceFile(workspace, { names: ['folder', 'new.txt'] }, 'x'));
    assert.equal(readdirSync(other), ['b.txt']);
  }));

test('a named pipe or a loop of links is refused at once', () =>
  withLinks(async ({ read_file, write_file, grep }, root) => {
    execFileSync('mkfifo', [join(root, 'pipe')]);
    assert.match(await refusal(read_file({ path: 'pipe' })), 'not a file');
    assert.match(await refusal(write_file({ path: 'pipe', content: '' })), 'not a file');
    assert.match(await refusal(grep({ path: 'pipe', pattern: 'x' })), 'not a file');
    assert.match(await refusal(read_file({ path: 'loop' })), 'loop of links');
  }));

test("errors never show the host's path, and a missing file's lists what is there", () =>
  withLinks(async ({ read_file }, root) => {
    assert.is(
      await refusal(read_file({ path: `${root}/notes/old/b.txt` })),
      'notes/old/b.txt does not exist. notes/ holds a.txt, sandboxed.',
    );
    assert.match(await refusal(read_file({ path: 'x'.repeat(300) })), /^x+: name too long\.$/);
  }));

test('any path resolves to a place inside the workspace, through no link, or is refused', () =>
  withLinks((_, root) => {
    const name = fc.constantFrom(
      '..',
      '.',
      '',
      'workspace',
      'notes',
      'a.txt',
      'folder',
      'near',
      'new',
    );
    const property = fc.property(fc.array(name, { maxLength: 6 }), (names) => {
      let resolved;
      try {
        resolved = new Workspace(root).resolve(names.join('/'));
      } catch (error) {
        return error.name === 'ToolError';
      }
      const throughLink = /^\/(folder|near)/.test(resolved.slice(root.length));
      return `${resolved}/`.startsWith(`${root}/`) && !throughLink;
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  }));

test.run();
