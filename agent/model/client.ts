// One client for every model server, over three APIs (apis/). It retries, adapts to what a server
// refuses, repairs faulty replies (repair/) and meters each call. model.ts has its types.
import type { Tier } from '../../protocol/usage.js';
import type { Connection, ConnectionOptions } from './connection.js';
import type { Endpoint } from './endpoint.js';
import type { Model, ModelReply, ModelRequest } from './model.js';
import { getOrCreate } from '../get-or-create.js';
import { Throttle } from './throttle.js';

export type { Endpoint };

/** Goes around each call, its retries included. */
export type AroundReply = (
  endpoint: Endpoint,
  request: ModelRequest,
  call: () => Promise<ModelReply>,
) => Promise<ModelReply>;

export interface ModelOptions extends ConnectionOptions {
  aroundReply?: AroundReply;
}

/** Loads and opens nothing until the first call. One client serves any number of tasks at once. */
export function createModel(endpoints: Record<Tier, Endpoint>, options: ModelOptions = {}): Model {
  const connections = new Map<string, Connection>();
  const byTier = new Map<Tier, Promise<Connection>>();
  const throttles = new Map<string, Throttle>();

  async function connectionFor(tier: Tier): Promise<Connection> {
    const { Connection } = await import('./connection.js');
    const endpoint = endpoints[tier];
    // Providers limit the rate for each key and model, whatever the other settings.
    const account = JSON.stringify([endpoint.baseUrl, endpoint.apiKey, endpoint.model]);
    const throttle = getOrCreate(throttles, account, () => new Throttle());
    const open = (): Connection => new Connection(endpoint, tier, throttle, options);
    return getOrCreate(connections, JSON.stringify(endpoint), open);
  }

  return {
    async reply(request, signal) {
      const connection = await getOrCreate(byTier, request.tier, connectionFor);
      const call = (): Promise<ModelReply> => connection.reply(request, signal);
      return await (options.aroundReply?.(endpoints[request.tier], request, call) ?? call());
    },
    async transcribe(recording, signal) {
      return (await getOrCreate(byTier, 'audio', connectionFor)).transcribe(recording, signal);
    },
  };
}
