import { createHash, randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { download } from '../../../../dist/agent/model/embedding/local/download.js';
import { folderOf, MODEL, REVISION } from '../../../../dist/agent/model/embedding/local/files.js';
import { LocalEmbedder } from '../../../../dist/agent/model/embedding/local/local.js';
import { failureOf } from '../../../runtime/support/rig.js';
import { withFolder } from '../../../support/folder.js';
import { withServer } from '../../../support/server.js';

const BYTES = randomBytes(3000);
const FILE = {
  name: 'weights',
  bytes: 3000,
  sha256: createHash('sha256').update(BYTES).digest('hex'),
};
/** Above the highest that Linux and macOS give out. */
const DEAD_PID = 2 ** 22 + 1;

function sendFrom(offset, response) {
  return response.writeHead(206, { 'content-range': `bytes ${offset}-2999/3000` });
}

/** As the Hub does, it redirects to where the bytes are. `serve(offset, response)` sends them. */
function withHub(use) {
  const hub = {
    offsets: [],
    paths: [],
    serve: (offset, response) => sendFrom(offset, response).end(BYTES.subarray(offset)),
  };
  function answer({ url, headers }, response) {
    if (url !== '/cdn') {
      hub.paths.push(url);
      return response.writeHead(302, { location: '/cdn' }).end();
    }
    hub.offsets.push(Number(/\d+/.exec(headers.range)));
    hub.serve(hub.offsets.at(-1), response);
  }
  return withFolder({}, (folder) =>
    withServer(answer, (url) => {
      const { signal } = new AbortController();
      hub.fetch = (more) => download({ file: FILE, url, folder, signal, onProgress() {}, ...more });
      hub.assertArrived = async () => {
        assert.equal(await readdir(folder), [FILE.name]);
        assert.ok(BYTES.equals(await readFile(join(folder, FILE.name))));
      };
      return use(Object.assign(hub, { folder, url }));
    }),
  );
}

test('a download goes on after a killed process, a stopped one, a sign-in page and a cut', () =>
  withHub(async (hub) => {
    await writeFile(join(hub.folder, `weights.${DEAD_PID}-a.part`), BYTES.subarray(0, 500));
    const thousandFrom = (offset) => BYTES.subarray(offset, offset + 1000);

    hub.serve = (offset, response) => sendFrom(offset, response).write(thousandFrom(offset));
    const stop = new AbortController();
    await failureOf(hub.fetch({ signal: stop.signal, onProgress: () => stop.abort() }));

    hub.serve = (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end('Hi');
    assert.match((await failureOf(hub.fetch())).message, 'a web page came');

    hub.serve = (offset, response) => sendFrom(offset, response).end(thousandFrom(offset));
    await hub.fetch();

    assert.equal(hub.offsets, [500, 1500, 1500, 2500]);
    await hub.assertArrived();
  }));

test('wrong bytes are thrown away, and a server may ignore the range', () =>
  withHub(async (hub) => {
    hub.serve = (_, response) => response.end(Buffer.alloc(3000));
    assert.match((await failureOf(hub.fetch())).message, 'wrong hash');
    assert.equal(await readdir(hub.folder), []);

    await writeFile(join(hub.folder, 'weights.part'), BYTES.subarray(0, 500));
    hub.serve = (_, response) => response.end(BYTES);
    await hub.fetch();
    await hub.assertArrived();
  }));

test('a second download waits for the first, and fetches nothing', () =>
  withHub(async (hub) => {
    let reply, second;
    hub.serve = (offset, response) =>
      (reply = sendFrom(offset, response)).write(BYTES.subarray(0, 1000));
    const finish = () => reply.writableEnded || reply.end(BYTES.subarray(1000));

    await hub.fetch({ onProgress: () => (second ??= hub.fetch({ onProgress: finish })) });
    await second;

    assert.equal(hub.offsets, [0]);
    await hub.assertArrived();
  }));

function embedderOf(place) {
  const told = [];
  const tell = (text) => told.push(text);
  return { told, embedder: new LocalEmbedder(place, { restMs: 0, warn: tell, inform: tell }) };
}

test('while the model is on its way no query waits for it, and closing ends the wait', () =>
  withHub(async (hub) => {
    const asked = new Promise((resolve) => (hub.serve = resolve));
    const { embedder, told } = embedderOf({ cache: hub.folder, hub: hub.url });
    const records = embedder.embedRecords(['A record.']);
    await asked;

    assert.is(await embedder.embedQuery('A query?'), undefined);
    assert.is(embedder.readiness, 'fetching');
    await embedder.close();

    assert.is(await records, undefined);
    assert.equal(hub.paths, [`/${MODEL}/resolve/${REVISION}/tokenizer.json`]);
    assert.match(told.join('\n'), /^Fetching a model .*220 MB.* by words alone\.$/);
  }));

test('a model that cannot be had is reported once, with the cause', () =>
  withHub(async (hub) => {
    hub.serve = (_, response) => response.writeHead(404).end();
    const cache = hub.folder;
    const wrong = folderOf({ cache: join(cache, 'wrong') });
    await mkdir(wrong, { recursive: true });
    for (const name of ['tokenizer.json', 'model.safetensors']) {
      await writeFile(join(wrong, name), '');
    }

    for (const [place, cause] of [
      [{ hub: hub.url }, /could not be fetched from 127\.0\.0\.1:\d+: HTTP 404/],
      [{}, /HF_HUB_OFFLINE/],
      [{ hub: hub.url, folder: cache }, /has no tokenizer\.json or model\.safetensors/],
      [{ folder: wrong }, /tokenizer\.json is not the file of revision/],
    ]) {
      const { embedder, told } = embedderOf({ cache, ...place });
      for (const text of ['One.', 'Two.']) {
        assert.is(await embedder.embedRecords([text]), undefined);
      }
      assert.is(embedder.readiness, 'failed');
      await embedder.close();
      assert.is(told.filter((text) => cause.test(text)).length, 1, told.join());
    }
  }));

test.run();
