import type { Tier } from '../../protocol/usage.js';
import type { Connection, ConnectionOptions } from './connection.js';
import type { Endpoint } from './endpoint.js';
import type { Model, ModelReply, ModelRequest } from './model.js';
import { remember } from '../remember.js';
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
    const throttle = remember(throttles, account, () => new Throttle());
    const open = (): Connection => new Connection(endpoint, tier, throttle, options);
    return remember(connections, JSON.stringify(endpoint), open);
  }

  return {
    async reply(request, signal) {
      const connection = await remember(byTier, request.tier, connectionFor);
      const call = (): Promise<ModelReply> => connection.reply(request, signal);
      return await (options.aroundReply?.(endpoints[request.tier], request, call) ?? call());
    },
    async transcribe(recording, signal) {
      return (await remember(byTier, 'audio', connectionFor)).transcribe(recording, signal);
    },
  };
}
