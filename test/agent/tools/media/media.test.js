import { existsSync } from 'node:fs';
import { chmod, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { imageMeta } from 'image-meta';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chooseTrack } from '../../../../dist/agent/tools/media/captions.js';
import { ModelUnavailableError } from '../../../../dist/agent/model/errors.js';
import { Breaker } from '../../../../dist/agent/tools/media/breaker.js';
import { guardsOf, runConfined } from '../../../../dist/agent/tools/media/confine.js';
import { clockOf, secondsOf, timesOf } from '../../../../dist/agent/tools/media/times.js';
import { watchUrlOf } from '../../../../dist/agent/tools/media/youtube.js';
import { Suspended } from '../../../../dist/runtime/errors.js';
import { testIf } from '../../../support/shared.js';
import { withWebProxy } from '../../../support/web-proxy.js';
import { until } from '../../../support/until.js';
import { completion, KEY } from '../../model/provider.js';
import { pdf, zip } from '../files/documents.js';
import { read, refusal } from '../files/rig.js';
import { FFMPEG, ffmpeg, PDFTOPPM, withMedia } from './support.js';

const testFfmpeg = testIf(test, FFMPEG, 'ffmpeg is not installed');
const testPoppler = testIf(test, PDFTOPPM, 'pdftoppm is not installed');

const PNG = Buffer.from('\x89PNG\r\n\x1a\n'.padEnd(300_000, '.'), 'latin1');
const MP3 = Buffer.from('ID3'.padEnd(8000, '.'));
const LOOK = { source: 'a.png', question: 'What is it?' };
const ID = 'aaaaaaaaa-_';
const error = (status, message) => [status, { error: { message } }];

test('an image is shown to the vision tier from a file, an archive or an allowed URL', () =>
  withMedia(
    { files: { 'a.JPG': PNG, 'b.zip': zip({ 'in/a': PNG }) } },
    async ({ newAgent, call, requests, url }) => {
      const allowed = newAgent({ allowHosts: ['127.0.0.1'] });
      for (const source of ['a.JPG', 'b.zip/in/a', `${url}/a.JPG`]) {
        assert.is(await allowed.call('inspect_image', { ...LOOK, source }), 'A red square.');
        assert.is(requests.at(-1).urls[0], `data:image/png;base64,${PNG.toString('base64')}`);
      }

      assert.match(
        await call('inspect_image', { ...LOOK, source: `${url}/a.JPG` }),
        'private address',
      );
      assert.match(
        await call('inspect_image', { ...LOOK, source: '../a.JPG' }),
        'outside the workspace',
      );
      assert.equal(
        allowed.paid.map(({ tier }) => tier),
        ['vision', 'vision', 'vision'],
      );
    },
  ));

test('a tier that cannot see is passed over, and is left alone only if the fault will last', () => {
  const answers = {
    vision: error(500, 'image input is not supported - hint: provide the mmproj'),
    strong: error(500, 'failed to process inputs: image: unknown format'),
    agent: [200, completion({ content: '**No image received.**' })],
    cheap: [200, { choices: [{ message: { content: 'A square.' } }] }],
  };
  return withMedia(
    { files: { 'a.png': PNG }, answers, visionTiers: Object.keys(answers) },
    async ({ call, requests, warnings, paid }) => {
      assert.is(await call('inspect_image', LOOK), 'A square.');
      assert.is(await call('inspect_image', LOOK), 'A square.');

      assert.is(
        requests.map(({ model }) => model).join(' '),
        'vision strong agent cheap strong agent cheap',
      );
      assert.match(warnings[0], 'cannot see images');
      assert.ok(paid.at(-1).inputTokens < 4000, 'an unmetered image is not priced as text');
    },
  );
});

test('a tier that was left alone is tried again later', async () => {
  let now = 0;
  const breaker = new Breaker(() => now);
  const attempt = (call) => breaker.call('vision', call).catch(({ message }) => message);

  await attempt(() => Promise.reject(new ModelUnavailableError('outage', 'down')));
  assert.is(await attempt(async () => 'seen'), 'down');
  now = 61_000;
  assert.is(await attempt(async () => 'seen'), 'seen');
});

test("a model's failure is an error for the agent, while a spent budget stops the task", () => {
  const answers = {
    vision: error(401, `Incorrect API key ${KEY}`),
    audio: error(404, 'Not Found'),
  };
  return withMedia(
    { files: { 'a.png': PNG, 'a.mp3': MP3 }, answers },
    async ({ call, newAgent, warnings }) => {
      const seen = await call('inspect_image', LOOK);
      assert.match(seen, /^Error: No model could look/);
      assert.not.match([seen, ...warnings].join(), KEY);
      assert.match(await call('transcribe_audio', { source: 'a.mp3' }), /^Error: .*the audio tier/);

      const spent = new Suspended('cost', 'The cap is reached.');
      const broke = newAgent({ pay: () => Promise.reject(spent) });
      assert.is(await broke.call('inspect_image', LOOK).catch((thrown) => thrown), spent);
      assert.is(
        await broke.call('transcribe_audio', { source: 'a.mp3' }).catch((thrown) => thrown),
        spent,
      );
    },
  );
});

test('a recording is uploaded under its true format, and its seconds are counted', () => {
  const answers = {
    audio: [200, { text: ' Un, deux. ', usage: { type: 'duration', seconds: 30 } }],
  };
  return withMedia({ files: { 'a.WAV': MP3 }, answers }, async ({ call, requests, paid }) => {
    assert.is(await call('transcribe_audio', { source: 'a.WAV', language: 'FR-ca' }), 'Un, deux.');

    const [{ file, language, key }] = requests;
    assert.equal(
      [file.name, file.size, language, key],
      ['audio.mp3', MP3.length, 'fr', `Bearer ${KEY}`],
    );
    assert.equal([paid[0].tier, paid[0].inputTokens], ['audio', 300]);
  });
});

test('a file that needs a missing program names it, and costs nothing', () => {
  const files = {
    'a.bmp': 'BM..',
    'a.pdf': pdf([]),
    'long.mp3': Buffer.concat([MP3], 25 * 2 ** 20),
    empty: '',
  };
  return withMedia({ files }, async ({ call, requests }) => {
    assert.match(await call('inspect_image', { ...LOOK, source: 'a.bmp' }), 'needs ffmpeg');
    assert.match(await call('inspect_image', { ...LOOK, source: 'a.pdf' }), 'needs pdftoppm');
    assert.match(await call('transcribe_audio', { source: 'long.mp3' }), 'over 24 MB needs ffmpeg');
    assert.match(await call('transcribe_audio', { source: 'empty' }), 'is empty');
    assert.equal(requests, []);
  });
});

test('read_file points to the tool that can read an image, a recording or a scan', async () => {
  assert.match(await refusal(read('a.png', PNG)), 'Use inspect_image');
  assert.match(await refusal(read('a.mp3', MP3)), 'Use transcribe_audio');
  assert.match(await read('a.pdf', pdf([])), 'inspect_image');
});

testPoppler('the page of a PDF that was asked for is shown as an image', () =>
  withMedia(
    { files: { 'a.pdf': pdf([], [[50, 700, 'Ink']]) }, pdftoppm: PDFTOPPM },
    async ({ call, requests }) => {
      const look = (page) => call('inspect_image', { ...LOOK, source: 'a.pdf', page });

      await look();
      assert.is(await look(2), '[Page 2]\nA red square.');
      assert.match(await look(3), /^Error: .*last page \(2\)/);

      const [blank, inked] = requests.map(({ images }) => images[0]);
      assert.is(blank.toString('hex', 0, 2), 'ffd8');
      assert.ok(inked.length > blank.length);
    },
  ),
);

/** Red for a second and then blue, with a tone. */
function makeVideo(path) {
  const picture = 'color=red:64x64:d=2:r=2,drawbox=c=blue:t=fill:enable=gte(t\\,1)';
  ffmpeg(
    `-f lavfi -i ${picture} -f lavfi -i sine=d=2 -c:v mpeg4 -movflags faststart -f mov ${path}`,
  );
}

function colourOf(image) {
  const [red, , blue] = ffmpeg('-i - -s 1x1 -pix_fmt rgb24 -f rawvideo -', { input: image });
  return red > blue ? 'red' : 'blue';
}

testFfmpeg("a video's frames are seen and its sound is heard, and a playlist is not followed", () =>
  withMedia({ ffmpeg: FFMPEG }, async ({ call, requests, folder }) => {
    makeVideo(join(folder, 'a.MOV'));
    await writeFile(
      join(folder, 'list'),
      `#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n${folder}/a.MOV\n#EXT-X-ENDLIST\n`,
    );
    const look = (source, times) => call('inspect_image', { ...LOOK, source, times });

    assert.match(await look('a.MOV', [0, '0:01.5']), '[The frames at 0:00, 0:01.5]');
    assert.is(await call('transcribe_audio', { source: 'a.MOV' }), 'One, two.');
    assert.match(await look('a.MOV', 9), 'no frame at 0:09');
    assert.match(await look('list', '0'), /^Error: The file is damaged/);

    assert.equal(requests[0].images.map(colourOf), ['red', 'blue']);
    assert.equal([requests[1].file.name, requests.length], ['audio.wav', 2]);
  }),
);

/** The EXIF segment of a photo that must be turned by a quarter. */
const ON_ITS_SIDE = Buffer.from(
  'ffe100224578696600004d4d002a00000008000101120003000000010006000000000000',
  'hex',
);

testFfmpeg('a photo on its side is turned upright, and a very long image is shrunk', () => {
  const picture = (size, codec) =>
    ffmpeg(`-f lavfi -i color=s=${size} -frames:v 1 -c:v ${codec} -f image2pipe -`);
  const photo = picture('64x32', 'mjpeg');
  const files = {
    photo: Buffer.concat([photo.subarray(0, 2), ON_ITS_SIDE, photo.subarray(2)]),
    long: picture('16x8192', 'png'),
  };
  return withMedia({ files, ffmpeg: FFMPEG }, async ({ call, requests }) => {
    for (const source of ['photo', 'long']) await call('inspect_image', { ...LOOK, source });

    const shown = requests.map(({ images }) => imageMeta(images[0]));
    assert.equal(
      shown.map(({ width, height }) => `${width}x${height}`),
      ['32x64', '4x2048'],
    );
  });
});

const SHELL = { path: '/bin/bash', environment: { PATH: process.env.PATH } };
const canConfine = (await guardsOf(SHELL)).length === 2;

testIf(
  test,
  canConfine,
  'bubblewrap and prlimit do not both work',
)('a program that parses a file sees no other, and has a memory limit', () =>
  withMedia({ files: { 'own/input': 'mine', other: 'secret' } }, async ({ folder }) => {
    const run = { folder: join(folder, 'own'), signal: new AbortController().signal };

    const { bytes } = await runConfined(SHELL, ['-c', `cat input ${folder}/other; ulimit -d`], run);

    assert.is(bytes.toString(), `mine${2 * 2 ** 20}\n`);
  }),
);

testFfmpeg('a long recording is transcribed ten minutes at a time', () =>
  withMedia({ ffmpeg: FFMPEG }, async ({ call, paid, folder }) => {
    ffmpeg(`-f lavfi -i anullsrc=r=16000:cl=mono -t 605 ${folder}/a.flac`);
    const listen = (start) => call('transcribe_audio', { source: 'a.flac', start });

    assert.match(await listen(), 'use start="10:00"');
    assert.is(await listen('10:00'), 'One, two.');
    assert.equal(
      paid.map(({ inputTokens }) => inputTokens),
      [6000, 50],
    );
  }),
);

test('a time that is shown can be given back', () => {
  const readsBack = (ms) => Math.round(secondsOf(clockOf(ms / 1000)) * 1000) === ms;
  fc.assert(fc.property(fc.nat(100_000_000), readsBack), { seed: 1 });
  assert.equal(['90', '1:30', '0:01:30', '1m30s'].map(secondsOf), [90, 90, 90, 90]);
  assert.equal(timesOf('[1m 30s, 5 seconds; 7 0:08]'), [90, 5, 7, 8]);
});

// These addresses are only read as text.
test('only the id of a YouTube video is kept of what the model wrote', () => {
  const accepted = [
    ID,
    `youtu.be/${ID}?t=4`,
    `https://m.youtube.com/watch?list=x&v=${ID}`,
    `https://www.youtube.com/shorts/${ID}`,
  ];
  for (const text of accepted) assert.is(watchUrlOf(text), `https://www.youtube.com/watch?v=${ID}`);

  const refused = [
    '--exec=true',
    `https://youtube.com.other.example/watch?v=${ID}`,
    `ytsearch:${ID}`,
    `youtu.be/${ID}%20--exec`,
    'https://www.youtube.com/playlist?list=x',
  ];
  for (const text of refused) assert.throws(() => watchUrlOf(text), /one YouTube video/);
});

async function script(folder, lines) {
  const path = join(folder, 'yt-dlp');
  await writeFile(path, ['#!/bin/sh', ...lines].join('\n'));
  await chmod(path, 0o755);
  return { path, environment: { PATH: '/usr/bin:/bin' } };
}

/** A stand-in for yt-dlp, which notes its arguments. */
async function ytDlpIn(folder, video) {
  const events = [
    { tStartMs: 0 },
    { tStartMs: 61_500, segs: [{ utf8: 'Extremely' }, { utf8: '\nhot' }] },
    { tStartMs: 62_000, aAppend: 1, segs: [{ utf8: '\n' }] },
  ];
  return script(folder, [
    `echo "$@" >> ${folder}/calls`,
    `case "$*" in *--dump-single-json*) echo '${JSON.stringify({ id: ID, title: 'Tides', ...video })}';;`,
    `*) printf %s '${JSON.stringify({ events })}' > captions.x.json3;; esac`,
  ]);
}

test('a transcript is in the spoken language, and from a person where there is one', () =>
  withMedia({}, async ({ newAgent, folder }) => {
    const track = [{ ext: 'vtt' }, { ext: 'json3' }];
    const video = {
      duration: 75,
      subtitles: { 'de-AT': track },
      automatic_captions: { de: track, en: track, 'fr-orig': track },
    };
    const { call } = newAgent({ programs: { ytDlp: await ytDlpIn(folder, video) } });
    const transcript = (language) => call('youtube_transcript', { url: ID, language });

    assert.is(
      await transcript(),
      '# Tides\nlength 1:15\n\n[Automatic captions: fr-orig]\n1:01 Extremely hot',
    );
    assert.match(await transcript('de'), '[Captions: de-AT]');
    assert.match(await transcript('--exec'), 'It has: de-AT, fr-orig, de, en.');

    const calls = (await readFile(join(folder, 'calls'), 'utf8')).trim().split('\n');
    assert.ok(
      calls.every((line) => line.startsWith('--ignore-config') && !line.includes('--exec')),
    );
  }));

test('a video with no captions is transcribed, where there is a model for it', () =>
  withMedia({}, async ({ newAgent, folder, requests }) => {
    const ytDlp = await script(folder, [
      `case "$*" in *--dump-single-json*) echo '{"id": "${ID}", "title": "Tides", "url": "https://v.test"}';;`,
      '*--skip-download*) ;; *) printf ID3sound > sound.mp3;; esac',
    ]);
    const transcript = (programs) => newAgent({ programs }).call('youtube_transcript', { url: ID });

    assert.match(
      await transcript({ ytDlp }),
      /^# Tides\n\n.*transcribed its sound.\]\nOne, two\.$/,
    );
    assert.is(await requests[0].file.text(), 'ID3sound');
    assert.match(await transcript({ ytDlp, canTranscribe: false }), 'no model is set up');
  }));

test("a dub's captions are not taken for the original's", () => {
  const tracks = (codes) => Object.fromEntries(codes.map((code) => [code, [{ ext: 'json3' }]]));
  function chosen(heard, written, formats = []) {
    const automatic_captions = tracks(heard.map((code) => `${code}-orig`));
    const video = { language: heard[0], formats, subtitles: tracks(written), automatic_captions };
    return chooseTrack(video).code;
  }
  const sounds = [
    { language: 'en-US', language_preference: 5 },
    { language: 'de-DE', language_preference: 10 },
  ];

  assert.is(chosen(['ar', 'de', 'en'], ['en'], sounds), 'de-orig');
  assert.is(chosen(['ar', 'en'], ['en']), 'en');
  assert.is(chosen(['ar', 'de', 'en'], []), 'en-orig');
  assert.is(chosen(['en', 'ja'], []), 'ja-orig');
});

test("yt-dlp is given the proxy, and its complaint loses the proxy's login", () =>
  withMedia({}, ({ newAgent, folder, url: site }) =>
    withWebProxy({ site }, async ({ url }) => {
      const ytDlp = await script(folder, ['echo "No way to $https_proxy" >&2', 'exit 1']);
      assert.is(
        await newAgent({ programs: { ytDlp } }).call('youtube_transcript', { url: ID }),
        `Error: yt-dlp failed: No way to http://[login]@${new URL(url).host}/`,
      );
    }),
  ));

test('once YouTube blocks a request it is left alone', () =>
  withMedia({}, async ({ newAgent, folder }) => {
    const ytDlp = await script(folder, ['echo "ERROR: HTTP Error 429" >&2', 'exit 1']);
    const { call } = newAgent({ programs: { ytDlp } });

    assert.is(
      await call('youtube_transcript', { url: ID }),
      'Error: yt-dlp failed: ERROR: HTTP Error 429',
    );
    assert.match(await call('youtube_transcript', { url: ID }), 'rate limit is used up');
  }));

test('cancelling a call ends its program', () =>
  withMedia({}, async ({ newAgent, folder }) => {
    const pidFile = join(folder, 'pid');
    const ytDlp = await script(folder, [
      `echo $$ > ${pidFile}.new`,
      `mv ${pidFile}.new ${pidFile}`,
      'exec sleep 60',
    ]);
    const stop = new AbortController();
    const outcome = newAgent({ programs: { ytDlp }, signal: stop.signal })
      .call('youtube_transcript', { url: ID })
      .catch((reason) => reason);
    await until(() => existsSync(pidFile));
    const pid = Number(await readFile(pidFile, 'utf8'));

    stop.abort('stopped');

    assert.is(await outcome, 'stopped');
    await until(() => !isAlive(pid));
  }));

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

testFfmpeg('a frame of a YouTube video is taken from its stream, through the proxy', () => {
  const files = {};
  return withMedia({ files, ffmpeg: FFMPEG }, async ({ newAgent, requests, folder, url }) => {
    makeVideo(join(folder, 'a.mov'));
    files.stream = await readFile(join(folder, 'a.mov'));
    const ytDlp = await ytDlpIn(folder, {
      duration: 2,
      url: 'http://video.test/stream',
      http_headers: { Accept: '*/*' },
    });
    const { call } = newAgent({ programs: { ytDlp } });
    const look = (times) => call('youtube_frame', { url: ID, times, question: 'Colour?' });

    assert.is(
      await withWebProxy({ site: url }, () => look(1)),
      '[The frame at 0:01]\nA red square.',
    );
    assert.is(await look('1:00'), 'Error: The video ends at 0:02.');
    assert.is(colourOf(requests[0].images[0]), 'blue');
  });
});

test.run();
