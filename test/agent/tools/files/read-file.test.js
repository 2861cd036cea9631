import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { pageOfLargeText } from '../../../../dist/agent/tools/files/large-text.js';
import { Lines, pageOf } from '../../../../dist/agent/tools/files/page.js';
import { TextCache } from '../../../../dist/agent/tools/files/read-file.js';
import { read, refusal, withTools } from './rig.js';

const CONTINUATION = /\n\[Lines [^\n]* Continue with offset=(\d+)(?:, column=(\d+))?\.\]$/;

test('offset and limit pick lines, and a cut page says how to go on', async () => {
  assert.is(
    await read('a.txt', 'a\nb\nc\nd\n', { offset: 2, limit: 2 }),
    'b\nc\n[Lines 2-3 of 4. Continue with offset=4.]',
  );
  assert.is(await read('a.txt', 'a\nb', { offset: 2 }), 'b');
  assert.is(await read('a.txt', ''), '[The file is empty.]');
  assert.match(await refusal(read('a.txt', 'a\n', { offset: 2 })), 'the last line is 1');
});

test('HTML is read as the text that it shows, also under the name of a workbook', async () => {
  const html = '<p>10<sup>6</sup> <a href="b.html">more</a><footer>In thousands</footer>';
  for (const name of ['a.html', 'a.xls']) {
    assert.match(await read(name, html), ']\n10^6 [more](b.html)\n\nIn thousands');
  }
  assert.is(await read('a.txt', html), html);
});

test('a line of 2,000 characters comes whole, however small the page', async () => {
  const line = '😀'.repeat(2000);
  assert.is(await read('a.txt', line, { max_chars: 10 }), line);
});

test('a minified file is reached in full by column', async () => {
  const json = `${'x'.repeat(20_000)}end`;
  assert.match(await read('a.json', json), /^x{20000}\n.*offset=1, column=20001\.\]$/);
  assert.is(await read('a.json', json, { column: 20_001 }), 'end');
});

test('following the directions at the foot of each page gives back the whole text', () => {
  const line = fc
    .tuple(fc.string({ unit: fc.constantFrom('a', 'é', '語', '😀', ' ') }), fc.nat(600))
    .map(([text, times]) => text.repeat(times));
  const sizes = fc.record({
    limit: fc.integer({ min: 1, max: 5 }),
    maxChars: fc.integer({ min: 200, max: 5000 }),
  });
  const property = fc.property(fc.array(line, { minLength: 1 }), sizes, (source, size) => {
    const lines = new Lines(Buffer.from(`${source.join('\n')}\n`));
    let text = '';
    for (let next = [null, 1]; next;) {
      const page = pageOf(lines, {
        ...size,
        offset: Number(next[1]),
        column: Number(next[2] ?? 1),
      });
      next = CONTINUATION.exec(page);
      const body = page.replace(CONTINUATION, '');
      assert.ok([...body].length <= Math.max(size.maxChars, 2000));
      text += body + (next && !next[2] ? '\n' : '');
    }
    assert.is(text, source.join('\n'));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a byte-order mark, UTF-16 and other line endings read like the clean file', async () => {
  for (const saved of [
    '\uFEFFé,1\r\nb,2\r\n',
    'é,1\rb,2',
    Buffer.from('\uFEFFé,1\r\nb,2', 'utf16le'),
  ]) {
    assert.is(await read('a.CSV', saved), 'é,1\nb,2');
  }
});

test('text in another encoding asks for its name, and reads right when given it', async () => {
  const bytes = Buffer.from([0x80, 0x35]);
  assert.match(await read('a.txt', bytes), 'Pass the right encoding');
  assert.is(await read('a.txt', bytes, { encoding: 'windows-1252' }), '€5');
  assert.match(await refusal(read('a.txt', bytes, { encoding: 'klingon' })), 'Unknown encoding');
});

test('a note that quotes a charset tag is still read as UTF-8', async () => {
  assert.match(await read('a.md', '<meta charset="gbk"> é'), 'é');
});

test('pictures, sound and other binaries get a message, not garbage', async () => {
  assert.match(await refusal(read('a.PNG', 'x')), 'is an image');
  assert.match(await refusal(read('a.mp3', 'x')), 'is audio');
  assert.match(await refusal(read('a.bin', Buffer.of(1, 0, 2))), 'is a binary file');
});

test('a CSV with a stray NUL is text, and UTF-16 with no mark asks for its name', async () => {
  assert.is(await read('a.csv', 'a,b\n1\x002,3\n'), 'a,b\n1␀2,3');
  assert.match(await refusal(read('a.csv', Buffer.from('a,b\n1,2', 'utf16le'))), 'utf-16le');
});

test('a long line after a short one starts on the same page', async () => {
  const page = await read('a.xml', `<?xml?>\n${'x'.repeat(30_000)}`);
  assert.match(page, /^<\?xml\?>\nx{19992}\n.*offset=2, column=19993\.\]$/);
});

test('the start and the end of a log of many megabytes can be read', () =>
  withTools({ 'a.log': `first\n${`${'x'.repeat(99)}\n`.repeat(100_000)}last` }, async (tools) => {
    assert.is(
      await tools.read_file({ path: 'a.log', limit: 1 }),
      'first\n[Lines 1-1 of a 9.5 MB file. Continue with offset=2.]',
    );
    assert.is(await tools.read_file({ path: 'a.log', offset: 100_002 }), 'last');
  }));

test('a file that is read in chunks gives the same pages as one that is read whole', () =>
  withTools({}, async (_, root) => {
    const piece = fc
      .tuple(
        fc.constantFrom('a', 'é語', '😀 '),
        fc.constantFrom(0, 1, 7, 900, 5000),
        fc.constantFrom('\n', '\r\n', '\r', ''),
      )
      .map(([text, times, end]) => text.repeat(times) + end);
    const requests = fc.record({
      offset: fc.integer({ min: 1, max: 5 }),
      column: fc.constantFrom(1, 1, 1, 3, 6, 7, 4000),
      limit: fc.constantFrom(1, 3, Infinity),
      maxChars: fc.constantFrom(10, 3000),
    });
    const outcome = (page) =>
      page().then(
        (text) => text.replace(/ of (\d+|a .+ file)/, ''),
        ({ message }) => message,
      );
    const property = fc.asyncProperty(
      fc.array(piece),
      requests,
      fc.constantFrom('utf8', 'utf16le'),
      async (pieces, request, encoding) => {
        const text = `start${pieces.join('')}`;
        const bytes = Buffer.from(`\uFEFF${text}`, encoding);
        writeFileSync(join(root, 'a.txt'), bytes);
        const file = { fd: openSync(join(root, 'a.txt')), name: 'a.txt', size: bytes.length };
        const chunked = await outcome(() =>
          pageOfLargeText(
            { ...file, chunkBytes: 11 + (bytes.length >> 5) },
            request,
            new AbortController().signal,
          ),
        );
        closeSync(file.fd);
        const lines = new Lines(Buffer.from(text.replace(/\r\n?/g, '\n')));
        assert.is(chunked, await outcome(async () => pageOf(lines, request)));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  }));

test('a file that changes is read afresh, even at the same size', () =>
  withTools({}, async ({ read_file }, root) => {
    for (const content of 'abcdefgh') {
      writeFileSync(join(root, 'a.txt'), content);
      assert.is(await read_file({ path: 'a.txt' }), content);
    }
  }));

function countingReader(content) {
  const reader = {
    content,
    reads: 0,
    parses: 0,
    async read() {
      reader.reads++;
      return Buffer.from(reader.content);
    },
    async parse(bytes) {
      reader.parses++;
      return new Lines(bytes);
    },
  };
  return reader;
}

test('paging reads and parses a file once, until newer files push it out', async () => {
  const cache = new TextCache(25_000);
  const reader = countingReader('x'.repeat(8000));
  const stats = { ino: 1, size: 8000, mtimeMs: 1, ctimeMs: 1 };
  for (const key of 'aabab') await cache.get(key, stats, reader);
  assert.equal([reader.reads, reader.parses], [2, 2]);
  for (const key of 'cba') await cache.get(key, stats, reader);
  assert.equal([reader.reads, reader.parses], [4, 4]);
});

test('a change within one tick of the file clock is seen, and no change is not parsed', async () => {
  const cache = new TextCache(25_000);
  const reader = countingReader('old');
  const stats = { ino: 1, size: 3, mtimeMs: 1, ctimeMs: Number.MAX_SAFE_INTEGER };
  await cache.get('a', stats, reader);
  await cache.get('a', stats, reader);
  assert.is(reader.parses, 1);
  reader.content = 'new';
  assert.is((await cache.get('a', stats, reader)).at(1).toString(), 'new');
});

test.run();
