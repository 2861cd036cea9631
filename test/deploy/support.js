import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connect, credsAuthenticator } from 'nats';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const DEPLOY = join(ROOT, 'deploy');
export const ROLES = ['compactor', 'coordinator', 'memory', 'sub-agent', 'supervisor'];

export function isOnPath(name) {
  return process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, name)));
}

/** Gives the exit code and the output, whether the command fails or not. */
export function run(command, args, { env, cwd } = {}) {
  return new Promise((resolve) => {
    execFile(command, args, { cwd, env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** Connects as a node's variables say, and runs `use(connection)`. */
export async function withClient(env, use) {
  const connection = await connect({
    servers: env.NATS_URL.split(','),
    reconnect: false,
    user: env.NATS_USER,
    pass: env.NATS_PASSWORD,
    token: env.NATS_TOKEN,
    authenticator: env.NATS_CREDS && credsAuthenticator(readFileSync(env.NATS_CREDS)),
    tls: env.NATS_CA && { caFile: env.NATS_CA, certFile: env.NATS_CERT, keyFile: env.NATS_KEY },
  });
  try {
    return await use(connection);
  } finally {
    await connection.close();
  }
}

/** Gives the message with which a server turns a client away, or "let in". */
export function refusalOf(env) {
  return withClient(env, () => 'let in').catch((error) => error.message);
}

/** Makes a stream, stores a message in it, and gives what the stream then holds. */
export function storeAndRead(env, text, replicas = 1) {
  return withClient(env, async (connection) => {
    const { streams } = await connection.jetstreamManager();
    await streams.add({ name: 'TRIAL', subjects: ['lilith.trial'], num_replicas: replicas });
    const { seq } = await connection.jetstream().publish('lilith.trial', text);
    return (await streams.getMessage('TRIAL', { seq })).string();
  });
}
