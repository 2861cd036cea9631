import { test as anyTest } from 'uvu';
import * as assert from 'uvu/assert';
import { natsSettingsOf, openCluster } from '../../../../dist/app/host/cluster.js';
import { withFolder } from '../../../support/folder.js';
import { SECURED_SERVERS, withSecuredNats } from '../../../support/nats-security.js';
import { testWithNats } from '../../../support/nats.js';
import { until } from '../../../support/until.js';
import { Cluster, withCluster } from '../../support/cluster.js';
import { nextOn } from './support.js';
import { answers } from '../../support/model.js';
import { signal, tasks, withProject } from '../../support/project.js';

const test = testWithNats(anyTest);

anyTest('credentials in an address are used, and kept out of what is shown', () => {
  const login = natsSettingsOf({ NATS_URL: 'nats://ada:p%40ss@one:4222, two' });
  const token = natsSettingsOf({ NATS_URL: 'ignored' }, 'tls://secret@one');

  assert.equal(
    [login.servers, login.user, login.password],
    [['nats://one:4222', 'nats://two'], 'ada', 'p@ss'],
  );
  assert.equal([token.servers, token.token], [['tls://one'], 'secret']);
  assert.throws(() => natsSettingsOf({}, 'http://one'), /looks like nats:/);
});

for (const name of ['a token', 'a creds file']) {
  test(`${name} gets in, and without it the refusal says what to set`, () =>
    withSecuredNats(SECURED_SERVERS[name], ({ server, env }) =>
      withFolder({}, async (LILITH_HOME) => {
        const enter = async (login) =>
          (await openCluster({ LILITH_HOME, ...login }, { warn() {} })).close();

        await enter(env);

        assert.match(await enter({ NATS_URL: server.url }).catch(String), 'NATS_USER');
      }),
    ));
}

for (const name of ['a user and password', 'mutual TLS']) {
  test(`a node gets in with ${name}, and without it says what to set`, () =>
    withSecuredNats(SECURED_SERVERS[name], ({ server, env }) =>
      withProject([], async (project) => {
        const cluster = new Cluster(project, server.url);
        try {
          const stranger = cluster.launch([], { NATS_CA: env.NATS_CA });
          const member = await cluster.node([], env);

          const exited = stranger.ended.then(({ stderr }) => stderr);
          const waiting = stranger.log.find(({ cause }) => cause).then(({ cause }) => cause);
          assert.match(await Promise.race([exited, waiting]), /NATS_(USER|CERT)/);
          assert.is((await member.kill('SIGTERM')).code, 0);
        } finally {
          await cluster.close();
        }
      }),
    ));
}

test('a command says that it has lost NATS, and Ctrl-C still ends it', () =>
  withCluster(tasks(1), async ({ cluster, server }) => {
    const command = cluster.start(['gaia', 'run', 'data']);
    await nextOn(cluster, 'lilith.orders.gaia');
    await nextOn(cluster, '$JS.API.STREAM.MSG.GET.>');
    let said = '';
    command.child.stderr.on('data', (text) => (said += text));

    await server.kill();
    await until(() => said.includes('Lost NATS'));
    command.child.kill('SIGINT');

    const { code, json } = await command.ended;
    assert.equal([code, json.stopped_because], [1, 'The run goes on in the cluster.']);
  }));

test('a node waits for NATS, outlasts its restarts, and tells its health and its queues over HTTP', () =>
  withCluster(tasks(3), async ({ cluster, model, server }) => {
    await server.kill();
    const node = cluster.launch([
      '--data',
      'data',
      '--http',
      '0',
      '--concurrency',
      '1',
      '--lease-seconds',
      '2',
    ]);
    const { port } = await node.says('health and metrics');
    const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
    const restart = async (options) => {
      await server.restart(options);
      await until(() =>
        cluster.connection.flush().then(
          () => true,
          () => false,
        ),
      );
    };

    await node.says('waiting for NATS');
    assert.equal([(await get('/healthz')).status, (await get('/readyz')).status], [200, 503]);
    assert.not.match(JSON.stringify(node.log.items), 'ready');
    const rival = await cluster.launch(['--http', String(port)]).ended;
    assert.equal([rival.code, rival.stderr.includes('ready')], [2, false]);
    await restart();
    await node.ready();
    assert.is((await get('/readyz')).status, 200);

    const [waiting, release] = [signal(), signal()];
    model.decide = () => (waiting.give(), release.given);
    const done = cluster.request({ run_id: 'r1' });
    await waiting.given;
    await until(async () =>
      (await (await get('/metrics')).text()).includes('lilith_queue_depth{role="coordinator"} 2'),
    );
    await restart();
    release.give(answers('42'));
    assert.is((await done).correct, 3);

    await restart({ wipe: true });
    await until(() => node.log.items.filter(({ msg }) => msg === 'ready').length === 2);
    assert.is((await cluster.request({ run_id: 'r1', limit: 1 })).correct, 1);

    await server.kill();
    assert.is((await node.kill('SIGTERM')).code, 0);
  }));

anyTest.run();
