import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { systemTools } from '../../../../dist/agent/tools/system/index.js';
import { testIf } from '../../../support/shared.js';
import { withRig as withGate } from '../project/support.js';
import { rigAt, testWith, withRig } from '../documents/support.js';

const testOnLinux = testIf(test, process.platform === 'linux', 'not Linux');

test('system_info tells of the system and the folder, and of no variable but the shell', () =>
  withRig(
    {},
    async ({ call, folder }) => {
      const info = await call('system_info');

      assert.match(info, /Memory: [\d.]+ GB free[^]*Its disk: [\d.]+ GB/);
      assert.match(info, folder);
      assert.not.match(info, 'swordfish');
    },
    { variables: { PASSWORD: 'swordfish' } },
  ));

testOnLinux('with no display, the tools say so and ask for nothing', () =>
  withRig({}, async ({ call, risks }) => {
    assert.match(await call('screenshot'), 'no display');
    assert.match(await call('open_application', { application: 'editor' }), 'no display');
    assert.equal(risks, []);
  }),
);

const NAME = '-a $(b); c.txt';
const OPENER = '#!/bin/sh\nprintf "%s|" "$@" > opened\n[ "$#" = 1 ]';

testOnLinux('a file is opened with leave, and its name reaches the program as one word', () =>
  withRig({ 'bin/xdg-open': OPENER, [NAME]: '' }, async ({ folder, read }) => {
    await chmod(join(folder, 'bin/xdg-open'), 0o755);
    const variables = { PATH: join(folder, 'bin'), DISPLAY: 'unused' };
    const { call, risks } = rigAt(folder, { variables });
    const open = (args) => call('open_application', args);

    assert.match(await open({ target: NAME }), 'Opened');
    assert.is(String(await read('opened')), `${folder}/${NAME}|`);
    assert.is(risks[0].action, `${folder}/bin/xdg-open "${folder}/${NAME}"`);
    assert.match(await open({ application: 'xdg-open' }), 'failed at once');
    assert.match(await open({ application: 'editor' }), 'no program named editor');
    assert.match(await open({ target: 'ssh://host' }), 'A URL starts with http');
    assert.match(await call('screenshot'), 'needs one of these programs');
  }),
);

testOnLinux('a file outside the folder is asked about once, and no other is opened for it', () =>
  withGate({ '../a': '', '../b': '' }, async (rig) => {
    rig.write({ 'bin/xdg-open': OPENER }, 0o755);
    rig.sh('ln -s ../a link');
    const environment = { PATH: rig.path('bin'), DISPLAY: 'unused' };
    const tools = systemTools({ ...rig.machine, environment }, []);
    const open = () => rig.call('open_application', { target: 'link' }, tools);

    assert.match(await open(), 'Opened');
    assert.equal(
      rig.asked.map(({ action }) => action),
      [`${rig.path('bin/xdg-open')} ${rig.path('../a')}`],
    );
    rig.meanwhile = () => rig.sh('ln -sf ../b link');
    assert.match(await open(), 'than was approved');
    assert.is(String(rig.read('opened')), `${rig.path('../a')}|`);
  }),
);

testWith(
  testOnLinux,
  'Xvfb',
  'scrot',
)('a screenshot shows the whole of a real display', () =>
  withRig({}, async ({ folder }) => {
    const options = '-displayfd 1 -screen 0 320x200x24 -nolisten tcp -extension GLX'.split(' ');
    const display = spawn('Xvfb', options, { stdio: ['ignore', 'pipe', 'ignore'] });
    try {
      const [number] = await once(display.stdout, 'data');
      const { call, risks } = rigAt(folder, { variables: { DISPLAY: `:${Number(number)}` } });

      assert.match(await call('screenshot', { path: 'a/b.png' }), '320 by 200 pixels to a/b.png');
      assert.is(risks[0].action, 'take a screenshot');
    } finally {
      display.kill();
    }
  }),
);

test.run();
