import { readFile } from 'node:fs/promises';
import {
  connect,
  credsAuthenticator,
  ErrorCode,
  type ConnectionOptions,
  type NatsConnection,
} from 'nats';
import { NodeTransport } from 'nats/lib/src/node_transport.js';
import { codeOf, InputError, messageOf } from '../../protocol/errors.js';

const CONNECT_TIMEOUT_MS = 5000;
const RECONNECT_WAIT_MS = 250;
/** A server that has gone silent is left after two pings with no reply. */
const PING_INTERVAL_MS = 5000;

/** Patches two faults of the 2.29 client, which show only when packets vanish. */
function patchTransport(): void {
  // A dial that timed out goes on. If it gets through later, its end is taken for the loss of the
  // connection that replaced it, so a second one is made, and both feed one parser.
  NodeTransport.prototype.discard = function (this: NodeTransport): void {
    this.setupHandlers = (): never => {
      throw new Error('This dial was given up');
    };
  };

  // The client's own way waits until all that is unsent has reached the silent server.
  NodeTransport.prototype.disconnect = function (this: NodeTransport): void {
    this.socket?.destroy();
  };
}

export interface NatsSettings {
  /** Without credentials, so that they can be shown. */
  servers: string[];
  user?: string;
  password?: string;
  token?: string;
  credsFile?: string;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
}

/** No server answered, or JetStream has no leader yet. Waiting may help. */
export class NatsUnreachable extends Error {
  override name = 'NatsUnreachable';
}

const REFUSED_CREDENTIALS: unknown[] = [
  ErrorCode.AuthorizationViolation,
  ErrorCode.AuthenticationExpired,
  ErrorCode.BadCreds,
];

/** Once it is made, the connection reconnects for ever. */
export async function connectTo(settings: NatsSettings): Promise<NatsConnection> {
  const where = `NATS at ${settings.servers.join(', ')}`;
  const options = await optionsOf(settings);
  patchTransport();
  try {
    return await connect(options);
  } catch (cause) {
    if (REFUSED_CREDENTIALS.includes(codeOf(cause))) {
      const fix = 'Check NATS_USER and NATS_PASSWORD, NATS_TOKEN or NATS_CREDS.';
      throw new InputError(`${where} refused the credentials. ${fix}`, { cause });
    }
    const isTls = /TLS|SSL|CERT|SIGNATURE|SERVER_OPT_NA/i.test(
      `${String(codeOf(cause))} ${messageOf(cause)}`,
    );
    // Node's words for a dropped handshake name TLS, though no certificate is at fault.
    const wasDropped = codeOf(cause) === 'ECONNRESET';
    if (isTls && !wasDropped) {
      const fix = 'Check NATS_CA, NATS_CERT and NATS_KEY.';
      throw new InputError(`TLS with ${where} failed: ${messageOf(cause).trim()}. ${fix}`, {
        cause,
      });
    }
    // A server that refuses the client's certificate only hangs up, which shows as a time-out.
    const mayWantCertificate = (wasDropped || codeOf(cause) === ErrorCode.Timeout) && options.tls;
    const hint = mayWantCertificate ? ' If it is up, check NATS_CERT and NATS_KEY.' : '';
    throw new NatsUnreachable(`Cannot reach ${where}: ${messageOf(cause)}.${hint}`, { cause });
  }
}

async function optionsOf(settings: NatsSettings): Promise<ConnectionOptions> {
  const { servers, user, password, token } = settings;
  const files = [settings.credsFile, settings.caFile, settings.certFile, settings.keyFile];
  const [creds, ca, cert, key] = await Promise.all(files.map(readIfSet));
  const wantsTls = ca ?? cert ?? servers.some((server) => server.startsWith('tls:'));
  return {
    name: 'lilith',
    servers,
    ...(user !== undefined && { user, pass: password }),
    ...(token !== undefined && { token }),
    ...(creds !== undefined && { authenticator: credsAuthenticator(Buffer.from(creds)) }),
    ...(wantsTls && { tls: { ca, cert, key } }),
    timeout: CONNECT_TIMEOUT_MS,
    pingInterval: PING_INTERVAL_MS,
    maxReconnectAttempts: -1,
    reconnectTimeWait: RECONNECT_WAIT_MS,
    ignoreAuthErrorAbort: true,
    // Tracing makes a stack for every request.
    noAsyncTraces: true,
  };
}

async function readIfSet(path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  return readFile(path, 'utf8').catch((cause: unknown) => {
    throw new InputError(`Cannot read a file that NATS needs: ${messageOf(cause)}`, { cause });
  });
}
