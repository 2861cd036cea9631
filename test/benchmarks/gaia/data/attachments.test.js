import { link, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkAttachments, loadDataset } from '../../../../dist/benchmarks/gaia/data/dataset.js';
import { withFolder } from '../../../support/folder.js';
import { failure, jsonl, LFS_POINTER, row } from './support.js';

function metadataFor(names) {
  return jsonl(...names.map((file_name, id) => row(id, { file_name })));
}

test('every unusable attachment is named with its line, and only if it is selected', () => {
  const good = ['fine.txt', 'empty.txt', 'inner/fine.txt', 'alias.txt', ''];
  const bad = {
    'missing.txt': 'does not exist',
    'pointer.xlsx': 'Git LFS pointer',
    inner: 'not a regular file',
    'own.jsonl': 'is a metadata file',
    'metadata.level1.parquet': 'is a metadata file',
    'soft.txt': 'is a metadata file',
    'hard.txt': 'is a metadata file',
    'out.txt': 'link that leaves',
    'up/private.txt': 'link that leaves',
  };
  const files = {
    'private.txt': 'private',
    'data/own.jsonl': metadataFor([...good, ...Object.keys(bad)]),
    'data/metadata.level1.parquet': 'answers',
    'data/fine.txt': 'fine',
    'data/empty.txt': '',
    'data/inner/fine.txt': 'fine',
    'data/pointer.xlsx': LFS_POINTER,
  };
  return withFolder(files, async (folder) => {
    const data = join(folder, 'data');
    await symlink('fine.txt', join(data, 'alias.txt'));
    await symlink('own.jsonl', join(data, 'soft.txt'));
    await link(join(data, 'own.jsonl'), join(data, 'hard.txt'));
    await symlink('../private.txt', join(data, 'out.txt'));
    await symlink('..', join(data, 'up'));
    const { tasks } = await loadDataset(join(data, 'own.jsonl'));

    await checkAttachments(tasks.slice(0, good.length));
    const told = (await failure(() => checkAttachments(tasks))).split('\n');

    assert.is(told.length, Object.keys(bad).length);
    Object.entries(bad).forEach(([name, cause], index) => {
      assert.match(told[index], `own.jsonl:${good.length + index + 1}: the attachment "${name}"`);
      assert.match(told[index], cause);
    });
  });
});

test('a Hugging Face cache works, with its blobs inside the root and its answers guarded', () => {
  const blobs = { 'repo/blobs/m': metadataFor(['a.txt', 'leak.txt']), 'repo/blobs/a': 'fine' };
  return withFolder(blobs, async (folder) => {
    const snapshot = join(folder, 'repo/snapshots/abc');
    const split = join(snapshot, '2023/validation');
    await mkdir(split, { recursive: true });
    const links = { 'metadata.jsonl': 'm', 'a.txt': 'a', 'leak.txt': 'm' };
    for (const [name, blob] of Object.entries(links)) {
      await symlink(`../../../../blobs/${blob}`, join(split, name));
    }

    const { tasks, root } = await loadDataset(snapshot);

    assert.is(root, join(folder, 'repo'));
    assert.match(await failure(() => checkAttachments(tasks)), /^\S+:2: .*is a metadata file.*$/);
  });
});

test.run();
