import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readLocomo } from '../../../../dist/benchmarks/nm2/locomo/dataset.js';
import { measureRecall } from '../../../../dist/benchmarks/nm2/locomo/recall.js';
import { indexRetriever } from '../../../actors/memory/retrieval/support/retriever.js';
import { sharedPath, testWithShared } from '../../../support/shared.js';

const LOCOMO = 'data/locomo/locomo-first5.json';
const folder = mkdtempSync(join(tmpdir(), 'lilith-locomo-'));
test.after(() => rmSync(folder, { recursive: true }));

const turn = (dia_id, rest) => ({ speaker: 'Ana', dia_id, text: 'Look.', ...rest });

function sample({ qa = [], ...changes } = {}) {
  const conversation = {
    session_10: [turn('D10:1')],
    session_10_date_time: '12:05 am on 1 June, 2023',
    session_2: [turn('D2:1', { blip_caption: 'a photo of a kite' }), turn('D2:2')],
    session_2_date_time: '1:56 pm on 8 May, 2023',
    session_11_date_time: '1:00 pm on 2 June, 2023',
    ...changes,
  };
  return [{ sample_id: 'kites', conversation, qa }];
}

function read(content) {
  const path = join(folder, 'locomo.json');
  writeFileSync(path, Array.isArray(content) ? JSON.stringify(content) : content);
  return readLocomo(path);
}

test('sessions come in order, with their times and photo captions', async () => {
  const [{ sessions }] = await read(sample());

  assert.equal(
    sessions.map(({ time }) => time),
    ['2023-05-08T13:56:00.000Z', '2023-06-01T00:05:00.000Z'],
  );
  assert.equal(sessions[0].turns[0], {
    id: 'D2:1',
    speaker: 'Ana',
    text: 'Look. a photo of a kite',
  });
});

test('a byte-order mark, UTF-16 or another spelling of the date reads the same', async () => {
  const clean = await read(sample());
  const marked = `\uFEFF${JSON.stringify(sample())}`;

  assert.equal(await read(marked), clean);
  assert.equal(await read(Buffer.from(marked, 'utf16le')), clean);
  for (const time of ['May 8, 2023 1:56 PM', '2023-05-08 13:56', '2023-05-08T15:56:00+02:00']) {
    assert.equal(await read(sample({ session_2_date_time: time })), clean);
  }
});

test('a wrong file is refused with the place and the cause', async () => {
  const wrong = [
    ['[{', /is not JSON/],
    ['{}', /the top level: .*expected array/],
    [sample({ session_2: [{ dia_id: 'D2:1', text: '' }] }), /session_2\[0\]\.speaker/],
    [sample({ session_2_date_time: '05/08/2023' }), /session_2_date_time: .*not "05\/08\/2023"/],
    [sample({ session_2_date_time: '31 February, 2023' }), /session_2_date_time/],
    [sample({ session_10: [turn('D2:1')] }), /two turns have the id D2:1/],
    [sample({ qa: [{ question: 'Why?', category: 9 }] }), /\[0\]\.qa\[0\]\.category/],
  ];
  for (const [content, message] of wrong) {
    const error = await read(content).catch((thrown) => thrown);
    assert.is(error.name, 'InputError');
    assert.match(error.message, message);
  }
});

test('recall is the mean share of evidence turns among the first 5 and 10', async () => {
  const qa = [
    { question: 'a', category: 1, evidence: ['D:2:01; D10:1', 'D2:1', 'D9:9'] },
    { question: 'b', category: 4, evidence: ['D2:2'] },
    { question: 'no such turn', category: 4, evidence: ['D9:9'] },
    { question: 'adversarial', category: 5, evidence: ['D2:1'] },
  ];
  const found = ['D2:1', ...'abcd', 'D10:1', ...'efgh', 'D2:2'];
  const retriever = {
    ingest: async () => {},
    search: async () => found,
    shown: async (_, __, turns) => turns.slice(0, 1),
  };

  const report = await measureRecall(await read(sample({ qa })), retriever);

  assert.equal([report.questions, report.skipped, report.turns], [2, 1, 3]);
  assert.equal([report.recall_at_5, report.recall_at_10, report.standard_error], [0.25, 0.5, 0.5]);
  assert.equal(report.by_category, [
    { category: 'multi-hop', questions: 1, recall_at_5: 0.5, recall_at_10: 1, in_prompt: 0.5 },
    { category: 'single-hop', questions: 1, recall_at_5: 0, recall_at_10: 0, in_prompt: 1 },
  ]);
});

testWithShared(test, LOCOMO)(
  "the index recalls 80% of LoCoMo's evidence in ten turns",
  async () => {
    const report = await measureRecall(await readLocomo(sharedPath(LOCOMO)), indexRetriever());

    assert.equal([report.questions, report.skipped, report.turns], [760, 2, 2_760]);
    assert.ok(report.recall_at_10 >= 0.8, String(report.recall_at_10));
  },
);

test.run();
