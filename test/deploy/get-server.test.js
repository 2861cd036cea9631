import { createHash } from 'node:crypto';
import { chmod, cp, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withFolder } from '../support/folder.js';
import { withServer } from '../support/server.js';
import { ROOT, run } from './support.js';

const BUILD = `nats-server-v2.10.27-${process.platform}-${process.arch.replace('x64', 'amd64')}`;

async function writeProgram(path, script) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `#!/bin/sh\n${script}\n`);
  await chmod(path, 0o755);
}

const writeServer = (path, version) => writeProgram(path, `echo "nats-server: v${version}"`);

/** A checkout of its own, whose PATH has neither apt nor a server, and a release on loopback. */
function withCheckout(use) {
  return withFolder({ 'package.json': '{"type":"module"}' }, async (folder) => {
    await cp(join(ROOT, 'scripts'), join(folder, 'scripts'), { recursive: true });
    const bin = join(folder, 'bin');
    await mkdir(bin);
    for (const tool of ['tar', 'gzip']) {
      await symlink((await run('sh', ['-c', `command -v ${tool}`])).stdout.trim(), join(bin, tool));
    }

    await writeServer(join(folder, BUILD, 'nats-server'), '2.10.27');
    await run('tar', ['-czf', 'release.tar.gz', BUILD], { cwd: folder });
    const archive = await readFile(join(folder, 'release.tar.gz'));
    const checksum = createHash('sha256').update(archive).digest('hex');
    const release = {
      SHA256SUMS: `${'0'.repeat(64)}  ${BUILD}.zip\n${checksum}  ${BUILD}.tar.gz\n`,
      [`${BUILD}.tar.gz`]: archive,
    };
    const requests = [];
    function serve(request, response) {
      requests.push(request.url);
      const body = release[basename(request.url)];
      response.writeHead(body ? 200 : 404).end(body);
    }

    return withServer(serve, (url) => {
      const node = (args, env) =>
        run(process.execPath, args, {
          cwd: folder,
          env: { PATH: bin, CI: '', NATS_SERVER: '', ...env },
        });
      const ensure = (env) => node(['scripts/nats-server.js', '--releases-url', url], env);
      const finder = `import('./scripts/nats-server.js').then((m) => m.findNatsServer()).then(console.log)`;
      const find = async (env) => (await node(['--eval', finder], env)).stdout.trim();
      return use({ folder, bin, release, requests, ensure, find });
    });
  });
}

test('NATS_SERVER comes before PATH, unless it is too old', () =>
  withCheckout(async ({ folder, bin, requests, ensure, find }) => {
    const NATS_SERVER = join(folder, 'mine');
    await writeServer(join(bin, 'nats-server'), '2.11.0');
    await writeServer(NATS_SERVER, '2.10.27');
    assert.is(await find({ NATS_SERVER }), NATS_SERVER);

    await writeServer(NATS_SERVER, '2.9.30');
    assert.is(await find({ NATS_SERVER }), join(bin, 'nats-server'));
    assert.match((await ensure({ NATS_SERVER })).stderr, 'Ignoring NATS_SERVER');
    assert.equal(requests, []);
  }));

test('the release is downloaded once and then kept', () =>
  withCheckout(async ({ folder, requests, ensure, find }) => {
    await ensure();
    await ensure();
    assert.is(await find(), join(folder, '.cache/nats-server'));
    assert.equal(requests, ['/v2.10.27/SHA256SUMS', `/v2.10.27/${BUILD}.tar.gz`]);
  }));

test('a download that does not match its checksum is not kept', () =>
  withCheckout(async ({ folder, release, ensure }) => {
    release[`${BUILD}.tar.gz`] = 'something else';
    assert.match((await ensure()).stderr, 'does not match its checksum');
    assert.equal(await readdir(join(folder, '.cache')), []);
  }));

test('with no server to be had it says why, and fails only in CI', () =>
  withCheckout(async ({ release, ensure }) => {
    delete release.SHA256SUMS;
    const { code, stderr } = await ensure();
    assert.is(code, 0);
    assert.match(stderr, 'HTTP 404');
    assert.is((await ensure({ CI: 'true' })).code, 1);
  }));

test("Debian's package comes first, from the mirror that apt already uses", () =>
  withCheckout(async ({ bin, ensure }) => {
    // Stands in for apt, and fails by showing the source that it was given.
    await writeProgram(
      join(bin, 'apt-get'),
      `if [ "$1" = indextargets ]; then
        echo 'file:/security/ bookworm-security main Debian-Security'
        echo 'file:/mirror/ stable main Debian'
      else
        read -r source <sources.list; echo "$source" >&2; exit 100
      fi`,
    );
    const { code, stderr } = await ensure({ CI: 'true' });
    assert.match(stderr, /signed-by=\S+ file:\/mirror\/ trixie main\s+Getting .* release/);
    assert.is(code, 0);
  }));

test.run();
