import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KEY, StrictProvider } from '../../../support/providers/provider.js';
import { PASSWORD, withWebProxy } from '../../../support/web-proxy.js';
import { tasks, withProject } from '../../support/project.js';

const HOSTS = ['api.openai.com', 'api.anthropic.com'];

/** A strict provider on loopback, which the test's own proxy passes off as the hosted ones. */
async function withHostedProvider(project, use) {
  const names = `subjectAltName=${HOSTS.map((host) => `DNS:${host}`).join(',')}`;
  const flags =
    '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out cert.pem';
  execFileSync('openssl', ['req', ...flags.split(' '), '-addext', names], {
    cwd: project.folder,
    stdio: 'pipe',
  });
  const provider = new StrictProvider();
  const tls = { key: await project.read('key.pem'), cert: await project.read('cert.pem') };
  const server = createServer(tls, async (request, response) =>
    provider.serve(request, response, await buffer(request)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    await withWebProxy({ site: `https://127.0.0.1:${server.address().port}` }, ({ url, heard }) => {
      Object.assign(project.env, {
        OPENAI_BASE_URL: '',
        HTTPS_PROXY: url,
        NODE_EXTRA_CA_CERTS: project.path('cert.pem'),
      });
      return use(provider, heard);
    });
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

test("through a proxy, a model's name and key are enough for its own API and a cost cap", () =>
  withProject(tasks(1), (project) =>
    withHostedProvider(project, async (provider, heard) => {
      const flags = ['--max-cost', '1', '--no-heuristics'];
      for (const [api, env, prices] of [
        [
          'responses',
          { LILITH_MODEL: 'gpt-5', OPENAI_API_KEY: KEY },
          { input: 1.25, written: 1.25, output: 10 },
        ],
        [
          'messages',
          { LILITH_MODEL: 'claude-opus-5', ANTHROPIC_API_KEY: KEY },
          { input: 5, written: 6.25, output: 25 },
        ],
      ]) {
        const report = await project.report(flags, { id: api, env });

        const { api: used, tokens } = provider.requests.at(-1);
        const { input, written, output } = tokens;
        const cost =
          ((input - written) * prices.input + written * prices.written + output * prices.output) /
          1e6;
        assert.equal([used, report.correct, report.cost_usd.toFixed(8)], [api, 1, cost.toFixed(8)]);
        assert.ok(written > 0 && report.tokens.cache_write === written);
      }
      assert.equal([provider.refusals, heard], [[], HOSTS.map((host) => `CONNECT ${host}:443`)]);

      const HTTPS_PROXY = project.env.HTTPS_PROXY.replace('ada', 'eve');
      const refused = await project.run(flags, {
        env: { LILITH_MODEL: 'gpt-5', OPENAI_API_KEY: KEY, HTTPS_PROXY },
      });
      assert.match(refused.json.stopped_because, /through the proxy.*407.*HTTPS_PROXY/);
      assert.not.match(decodeURIComponent(refused.json.stopped_because), PASSWORD);
    }),
  ));

test.run();
