// Servers that demand a login. Each starter gives `{ server, env, close }`, where `env` holds the
// variables that get in. The secrets are made anew each time.
import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { nkeys } from 'nats';
import { startNats } from './nats.js';

const MAKE_SECRETS = fileURLToPath(new URL('../../deploy/make-secrets.sh', import.meta.url));
const UNLIMITED = -1;

/** Makes `folder` with the deployment's own script. Gives the variables that name a client's files. */
export async function makeSecrets(folder, hosts = []) {
  await promisify(execFile)(MAKE_SECRETS, [folder, ...hosts]);
  return {
    NATS_CA: join(folder, 'ca.pem'),
    NATS_CERT: join(folder, 'client.pem'),
    NATS_KEY: join(folder, 'client-key.pem'),
  };
}

/** `prepare(folder)` gives the server's `config` and the client's `env`. */
async function startSecured(prepare) {
  const folder = await mkdtemp(join(tmpdir(), 'lilith-nats-'));
  const removeFolder = () => rm(folder, { recursive: true, force: true });
  try {
    const { config, env } = await prepare(folder);
    const server = await startNats({ config, folder });
    const close = () => server.close().then(removeFolder);
    return { server, env: { NATS_URL: server.url, ...env }, close };
  } catch (error) {
    await removeFolder();
    throw error;
  }
}

export function startNatsWithPassword() {
  const password = randomUUID();
  return startSecured(() => ({
    config: `authorization { user: lilith, password: "${password}" }`,
    env: { NATS_USER: 'lilith', NATS_PASSWORD: password },
  }));
}

export function startNatsWithToken() {
  const token = randomUUID();
  return startSecured(() => ({
    config: `authorization { token: "${token}" }`,
    env: { NATS_TOKEN: token },
  }));
}

function signJwt(issuer, subject, claims) {
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const sub = subject.getPublicKey();
  const header = encode({ typ: 'JWT', alg: 'ed25519-nkey' });
  const body = encode({
    jti: createHash('sha256').update(sub).digest('hex'),
    iat: Math.floor(Date.now() / 1000),
    iss: issuer.getPublicKey(),
    sub,
    name: claims.type,
    nats: { ...claims, version: 2 },
  });
  const signature = issuer.sign(Buffer.from(`${header}.${body}`));
  return `${header}.${body}.${Buffer.from(signature).toString('base64url')}`;
}

function formatCreds(jwt, user) {
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
  const seed = Buffer.from(user.getSeed()).toString();
  return `${block('NATS USER JWT', jwt)}\n${block('USER NKEY SEED', seed)}`;
}

export function startNatsWithCreds() {
  const [operator, user] = [nkeys.createOperator(), nkeys.createUser()];
  const [system, account] = [nkeys.createAccount(), nkeys.createAccount()];
  // In a JWT, a limit that is left out is zero.
  const traffic = { subs: UNLIMITED, data: UNLIMITED, payload: UNLIMITED };
  const jetStream = {
    mem_storage: UNLIMITED,
    disk_storage: UNLIMITED,
    streams: UNLIMITED,
    consumer: UNLIMITED,
  };
  const limits = { ...traffic, ...jetStream, conn: UNLIMITED };

  return startSecured(async (folder) => {
    const creds = join(folder, 'user.creds');
    await writeFile(creds, formatCreds(signJwt(account, user, { type: 'user', ...traffic }), user));
    const config = `operator: "${signJwt(operator, operator, { type: 'operator' })}"
      system_account: ${system.getPublicKey()}
      resolver: MEMORY
      resolver_preload {
        ${system.getPublicKey()}: "${signJwt(operator, system, { type: 'account' })}"
        ${account.getPublicKey()}: "${signJwt(operator, account, { type: 'account', limits })}"
      }`;
    return { config, env: { NATS_CREDS: creds } };
  });
}

export function startNatsWithMutualTls() {
  return startSecured(async (folder) => {
    const secrets = join(folder, 'secrets');
    const env = await makeSecrets(secrets);
    const config = `tls {
      cert_file: "${secrets}/server.pem"
      key_file: "${secrets}/server-key.pem"
      ca_file: "${env.NATS_CA}"
      verify: true
      # A busy machine can take longer than the default of 2 s to shake hands.
      timeout: 60
    }`;
    return { config, env };
  });
}

/** Every way in, by a name that fits a test's title. */
export const SECURED_SERVERS = {
  'a user and password': startNatsWithPassword,
  'a token': startNatsWithToken,
  'a creds file': startNatsWithCreds,
  'mutual TLS': startNatsWithMutualTls,
};

/** Runs `use({ server, env })` with the server that `start` gives, and then removes it. */
export async function withSecuredNats(start, use) {
  const secured = await start();
  try {
    return await use(secured);
  } finally {
    await secured.close();
  }
}
