import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse, parseAllDocuments } from 'yaml';
import { withFolder } from '../support/folder.js';
import { makeSecrets } from '../support/nats-security.js';
import { withServer } from '../support/server.js';
import { testIf } from '../support/shared.js';
import { DEPLOY, isOnPath, ROLES, ROOT, run } from './support.js';

const ROLES_THAT_RUN_CODE = ['coordinator', 'sub-agent'];
// Checking a file needs no engine, so these tests name one that does not exist.
const NO_ENGINE = { DOCKER_HOST: `unix://${join(DEPLOY, 'no-engine.sock')}` };

async function findCompose() {
  for (const [program, ...args] of [['docker', 'compose'], ['docker-compose']]) {
    const compose = (rest, cwd) => run(program, [...args, ...rest], { cwd, env: NO_ENGINE });
    if (/^Docker Compose version/.test((await compose(['version'])).stdout)) return compose;
  }
  return undefined;
}

const compose = await findCompose();
const composeTest = testIf(test, compose, 'no Docker Compose 2 or later');
const systemdTest = testIf(test, isOnPath('systemd-analyze'), 'no systemd-analyze on PATH');
const kubectlTest = testIf(test, isOnPath('kubectl'), 'no kubectl on PATH');

test('the manifests pin one release of NATS, which still gets fixes', async () => {
  const pinIn = async (file) => /image: nats:([\d.]+)/.exec(await readFile(join(DEPLOY, file)))[1];
  const pins = await Promise.all(['compose.yaml', 'kubernetes/nats.yaml'].map(pinIn));

  assert.is(pins[0], pins[1]);
  assert.ok(pins[0].localeCompare('2.14.0', 'en', { numeric: true }) >= 0, pins[0]);
});

composeTest(
  "Compose gives each role a service that scales and knows only the node's password",
  () =>
    withFolder({}, async (folder) => {
      await cp(join(DEPLOY, 'compose.yaml'), join(folder, 'compose.yaml'));
      await makeSecrets(join(folder, 'secrets'));

      const { code, stdout, stderr } = await compose(['config', '--format', 'json'], folder);

      assert.is(code, 0, stderr);
      const { services, secrets } = JSON.parse(stdout);
      for (const { file } of Object.values(secrets)) await readFile(file);
      for (const role of ROLES) {
        const { command, environment, ports, security_opt: options } = services[role];
        assert.equal(command.slice(0, 3), ['lilith-node', '--role', role]);
        assert.is(environment.NATS_PASSWORD, services.nats.environment.NODE_PASSWORD);
        assert.not(environment.ADMIN_PASSWORD);
        assert.not(ports, 'A published port would stop a second container.');
        assert.is(options.includes('seccomp=unconfined'), ROLES_THAT_RUN_CODE.includes(role));
      }
    }),
);

systemdTest('systemd finds nothing wrong with the units', async () => {
  const folder = join(DEPLOY, 'systemd');
  const units = (await readdir(folder)).map((name) => join(folder, name));
  const { code, stderr } = await run('systemd-analyze', ['verify', ...units]);
  assert.is(code, 0, stderr);
  // An unknown setting is only a warning.
  assert.not.match(stderr, 'lilith');
});

/** Some builds of kubectl ask their cluster for its version first, so they get a stand-in. */
function buildManifests() {
  return withServer(
    (request, response) => response.writeHead(404).end(),
    (server) =>
      withFolder({}, async (folder) => {
        const KUBECONFIG = join(folder, 'config');
        const config = {
          'current-context': 'none',
          contexts: [{ name: 'none', context: { cluster: 'none' } }],
          clusters: [{ name: 'none', cluster: { server } }],
        };
        await writeFile(KUBECONFIG, JSON.stringify(config));
        const args = ['kustomize', join(DEPLOY, 'kubernetes')];
        const { code, stdout, stderr } = await run('kubectl', args, { env: { KUBECONFIG } });
        assert.is(code, 0, stderr);
        return parseAllDocuments(stdout).map((document) => document.toJS());
      }),
  );
}

kubectlTest('Kubernetes gives each role a Deployment that scales on its own queue', async () => {
  const objects = await buildManifests();
  const scalers = parse(await readFile(join(DEPLOY, 'kubernetes/scaling.yaml'), 'utf8')).items;

  const roles = scalers.map(({ spec: scaler }) => {
    const { spec } = objects.find(({ metadata }) => metadata.name === scaler.scaleTargetRef.name);
    const role = spec.selector.matchLabels['app.kubernetes.io/component'];
    const [{ args, securityContext }] = spec.template.spec.containers;
    assert.match(scaler.triggers[0].metadata.query, `lilith_queue_depth{role="${role}"}`);
    assert.is(securityContext.procMount === 'Unmasked', ROLES_THAT_RUN_CODE.includes(role));
    // A role may scale to zero only because a node that stays stands in for it.
    assert.is(args.includes('--strict-roles'), scaler.minReplicaCount === 0);
    return role;
  });
  assert.equal(roles.sort(), ROLES);
});

test('the image is given every folder that the compiler reads, and no secrets', async () => {
  const read = (name) => readFile(join(ROOT, name), 'utf8');
  const rules = (await read('.dockerignore')).split('\n').filter((line) => /^[^#]/.test(line));
  assert.is(rules[0], '*');
  for (const folder of JSON.parse(await read('tsconfig.json')).include) {
    assert.ok(rules.includes(`!${folder.split('/')[0]}`), `.dockerignore leaves out ${folder}`);
  }
  assert.not(rules.some((rule) => /deploy|\.env/.test(rule)));
});

test.run();
