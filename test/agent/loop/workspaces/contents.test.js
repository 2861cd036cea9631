import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Workspace } from '../../../../dist/agent/tools/workspace.js';
import { copyInto } from '../../../../dist/agent/loop/workspaces/contents.js';
import { withFolder } from '../../../support/folder.js';

test("a sub-agent's file replaces a link and not its target, and one with no place stops no other", () =>
  withFolder({ stored: 'new', target: 'old', 'folder/inner': 'old' }, async (root) => {
    fs.symlinkSync('target', join(root, 'link'));
    const files = { pathOf: async (hash) => join(root, hash) };
    const paths = ['target/below', 'folder', 'link', 'made/file'];
    const added = paths.map((path) => [path, { kind: 'file', hash: 'stored' }]);

    const leftOut = await copyInto(new Workspace(root), files, added);

    const read = (path) => fs.readFileSync(join(root, path), 'utf8');
    assert.equal(leftOut, ['target/below', 'folder']);
    assert.equal(['link', 'made/file'].map(read), ['new', 'new']);
    assert.equal(['target', 'folder/inner'].map(read), ['old', 'old']);
  }));

test.run();
