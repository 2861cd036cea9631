import { unescape } from 'node:querystring';
import { BENCHMARK_NAMES } from '../../benchmarks/driver/benchmarks.js';
import { InputError } from '../../protocol/errors.js';
import { NatsBackend, type NatsOptions } from '../../runtime/nats/backend.js';
import type { NatsSettings } from '../../runtime/nats/connection.js';
import { Home, type Environment } from '../settings/environment.js';
import { subjectsOf } from './subjects.js';

const DEFAULT_URL = 'nats://127.0.0.1:4222';

/** `urls` is the flag's value, which beats NATS_URL. */
export function natsSettingsOf(environment: Environment, urls?: string): NatsSettings {
  const servers = (urls ?? environment.NATS_URL ?? DEFAULT_URL).split(',').map(parseServer);
  // The client ignores credentials in a URL, though other NATS tools take them.
  const login = servers.find(({ username }) => username !== '');
  const [name, secret] = [unescape(login?.username ?? ''), unescape(login?.password ?? '')];
  const { NATS_CERT: certFile, NATS_KEY: keyFile } = environment;
  if ((certFile === undefined) !== (keyFile === undefined)) {
    throw new InputError('Set both NATS_CERT and NATS_KEY, or neither.');
  }
  return {
    servers: servers.map(({ protocol, host }) => `${protocol}//${host}`),
    user: secret ? name : environment.NATS_USER,
    password: secret || environment.NATS_PASSWORD,
    token: name && !secret ? name : environment.NATS_TOKEN,
    credsFile: environment.NATS_CREDS,
    caFile: environment.NATS_CA,
    certFile,
    keyFile,
  };
}

function parseServer(text: string): URL {
  const address = text.includes('://') ? text.trim() : `nats://${text.trim()}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.host && ['nats:', 'tls:'].includes(url.protocol)) return url;
  throw new InputError(`A NATS address looks like ${DEFAULT_URL}. Separate several with commas.`);
}

type ClusterOptions = Pick<NatsOptions, 'replicas' | 'leaseMs' | 'isReadOnly' | 'warn'> & {
  urls?: string;
};

export function openCluster(
  environment: Environment,
  { urls, ...options }: ClusterOptions,
): Promise<NatsBackend> {
  return NatsBackend.open({
    ...options,
    nats: natsSettingsOf(environment, urls),
    folder: new Home(environment).clusters,
    requestSubjects: BENCHMARK_NAMES.map(subjectsOf).flatMap(({ run, orders }) => [run, orders]),
  });
}
