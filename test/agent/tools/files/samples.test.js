import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { sharedPath, testWithShared } from '../../../support/shared.js';
import { refusal, toolsIn } from './rig.js';

const EXPECTATIONS = 'data/attachments/expectations.json';
const { read_file } = toolsIn(sharedPath('data/attachments'));
const readAll = (path, encoding) => read_file({ path, encoding, max_chars: 500_000 });

function cellOf(text, { sheet, cell }) {
  const section = text.split(/^\[Sheet \d+ of \d+: /m).find((part) => part.startsWith(`${sheet}]`));
  return section.split(/\n| \| /).find((entry) => entry.startsWith(`${cell}: `));
}

async function check(sample) {
  const { file, contains, rows = [], cells = [], merges = [], members = {} } = sample;
  const text = await readAll(file, sample.encoding);
  const collapsed = text.replace(/\s+/g, ' ');
  for (const wanted of [...contains, ...merges]) assert.match(collapsed, wanted);
  for (const row of rows) assert.match(text.replaceAll(' | ', ','), row.join(','));
  for (const cell of cells) {
    const shown = cellOf(text, cell);
    if (cell.value) assert.match(shown, `${cell.cell}: ${cell.value}`);
    if (cell.formula) assert.match(shown, `[=${cell.formula}]`);
    if (cell.fill) assert.match(shown, `[fill #${cell.fill}]`);
  }
  for (const [member, [wanted]] of Object.entries(members)) {
    assert.match(await readAll(`${file}/${member}`), wanted);
  }
  if (sample.pages) assert.match(text, new RegExp(`of ${sample.pages}]|${sample.pages} pages`));
  if (sample.rowCount) assert.is(text.split('\n').length, sample.rowCount + 2);
}

testWithShared(test, EXPECTATIONS)('every sample attachment reads right', async () => {
  const samples = JSON.parse(readFileSync(sharedPath(EXPECTATIONS), 'utf8'));
  assert.ok(samples.length > 0);
  for (const sample of samples) {
    if (sample.mediaType) assert.match(await refusal(readAll(sample.file)), /image|audio/);
    else await check(sample);
  }
});

test.run();
