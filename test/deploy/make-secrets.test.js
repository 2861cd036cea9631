import { X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withFolder } from '../support/folder.js';
import { DEPLOY, run } from './support.js';

const makeSecrets = (cwd, ...args) => run(join(DEPLOY, 'make-secrets.sh'), args, { cwd });

test('the certificates cover each host, in a folder that others cannot enter', () =>
  withFolder({}, async (folder) => {
    await makeSecrets(folder, 'my secrets', 'nats-1.example', '192.0.2.7', '2001:db8::7');

    assert.is(statSync(join(folder, 'my secrets')).mode & 0o777, 0o700);
    for (const name of ['server.pem', 'route.pem']) {
      const certificate = new X509Certificate(readFileSync(join(folder, 'my secrets', name)));
      assert.ok(certificate.checkHost('nats-1.example'));
      assert.ok(certificate.checkIP('192.0.2.7'));
      assert.ok(certificate.checkIP('2001:db8::7'));
      assert.not(certificate.checkHost('nats-2.example'));
    }
  }));

test('secrets that exist are never replaced', () =>
  withFolder({ 'secrets/ca.pem': 'in use' }, async (folder) => {
    assert.match((await makeSecrets(folder, 'secrets')).stderr, 'secrets exists');
    assert.is(readFileSync(join(folder, 'secrets/ca.pem'), 'utf8'), 'in use');
  }));

test('a host that is mistyped is named, and leaves no folder behind', () =>
  withFolder({}, async (folder) => {
    for (const host of ['a,b', 'nats://a', 'a:4222', '10.0.0']) {
      const { code, stderr } = await makeSecrets(folder, 'secrets', host);
      assert.is.not(code, 0);
      assert.match(stderr, host);
      assert.equal(readdirSync(folder), []);
    }
  }));

test.run();
