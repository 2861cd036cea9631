import { truncate } from 'node:fs/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkNats, checkStore } from '../../../dist/app/cli/doctor/storage.js';
import { Home } from '../../../dist/app/settings/environment.js';
import { Store } from '../../../dist/runtime/store/store.js';
import { completion, KEY } from '../../agent/model/provider.js';
import { testWithNats, withNats } from '../../support/nats.js';
import { environmentFor, withStrictProvider } from '../../support/providers/provider.js';
import { sendJson, withServer } from '../../support/server.js';
import { tasks, withProject } from '../support/project.js';

const statuses = ({ checks }) =>
  Object.fromEntries(checks.map(({ name, status }) => [name, status]));

test('with nothing set or installed, the doctor says how to get each thing', () =>
  withProject([], async (project) => {
    const { code, stdout } = await project.lilith(['doctor'], { env: { LILITH_MODEL: '' } });

    assert.is(code, 0);
    assert.match(stdout, /ok +store/);
    for (const fix of [
      'LILITH_MODEL',
      'TAVILY_API_KEY',
      'bubblewrap',
      'install ffmpeg',
      'install yt-dlp',
      'poppler',
      'LILITH_CHROMIUM',
      'tesseract-ocr',
      'install git',
    ]) {
      assert.match(stdout, fix);
    }
  }));

test("the doctor's request is a run's first, but for the question", () =>
  withProject(tasks(1), (project) =>
    withStrictProvider({}, async (provider) => {
      const env = environmentFor(provider, 'responses');
      await project.lilith(['doctor'], { env });
      await project.report(['--no-heuristics'], { env });

      const [doctor, run] = provider.requests.map(({ body }) => ({ ...body, input: [] }));
      assert.equal(doctor, run);
      assert.match(provider.refusals.splice(0).join(), /^[^,]*audio\/transcriptions\)$/);
    }),
  ));

test('the doctor asks each distinct model and search service once, and never prints a key', () => {
  const asked = [];
  const serve = (request, response, body) => {
    const name = request.url.endsWith('completions') ? JSON.parse(body).model : request.url;
    asked.push(name);
    if (name === 'test-model') return sendJson(response, 200, completion({ content: 'OK' }));
    sendJson(response, name.includes('audio') ? 404 : 401, { error: { message: `No: ${KEY}` } });
  };
  return withServer(serve, (url) =>
    withProject([], async (project) => {
      await project.write(
        'lilith.yml',
        `models: { cheap: { model: small } }\nsearch: [{ provider: tavily, url: "${url}" }]`,
      );
      const env = { OPENAI_BASE_URL: url, OPENAI_API_KEY: KEY, TAVILY_API_KEY: KEY };

      const { code, json, stdout, stderr } = await project.lilith(['doctor', '--json'], { env });

      const found = statuses(json);
      assert.equal([code, json.ok], [1, false]);
      assert.equal(
        ['agent model', 'cheap model', 'vision model', 'audio model', 'search (tavily)'].map(
          (name) => found[name],
        ),
        ['ok', 'failed', 'ok', 'warning', 'failed'],
      );
      assert.equal(asked.sort(), [
        '/audio/transcriptions',
        '/search',
        'small',
        'test-model',
        'test-model',
      ]);
      assert.not.match(stdout + stderr, KEY);
    }),
  );
});

test('with broken settings the doctor names the line, asks no model, and checks the rest', () =>
  withProject([], async (project, model) => {
    await project.write('lilith.yml', 'jina: true\nmodles: {}\n');

    const { code, json } = await project.lilith(['doctor', '--json']);

    assert.match(json.checks[0].detail, 'lilith.yml:2');
    assert.equal([code, statuses(json).store, model.requests], [1, 'ok', []]);
  }));

test('a store that was cut short is reported, and does not crash the doctor', () =>
  withProject([], async (project) => {
    const home = new Home(project.env);
    await (await Store.open(home.store)).close();
    await truncate(`${home.store}/lilith.mdb`, 20_000);

    const [{ status, detail, fix }] = await checkStore(home);

    assert.match(`${status}: ${detail} ${fix}`, /^failed: .* is damaged .* backup/);
  }));

testWithNats(test)('NATS is checked only when it is named, and its password is not shown', () =>
  withNats({}, async ({ url }) => {
    const [unnamed] = await checkNats({});
    const [named] = await checkNats({ NATS_URL: url.replace('//', '//ada:secret@') });

    assert.equal([unnamed.status, named.status], ['skipped', 'ok']);
    assert.not.match(named.detail, 'secret');
  }),
);

test.run();
