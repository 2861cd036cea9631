import { homedir } from 'node:os';
import { join } from 'node:path';
import { httpUrlOf } from '../../agent/http/url.js';
import type { EmbeddingEndpoint } from '../../agent/model/embedding/endpoint.js';
import { LOCAL_NAME, type LocalModel } from '../../agent/model/embedding/local/files.js';
import { addressOf } from '../../agent/model/endpoint.js';
import { InputError } from '../../protocol/errors.js';
import { pathOf, type Environment } from './environment.js';
import { DEFAULT_BASE_URL } from './models.js';

const DEFAULT_HUB = 'https://huggingface.co';
const OFF = /^(off|none|no|false|0)$/i;
/** As Hugging Face's own tools read it. */
const ON = /^(1|on|yes|true)$/i;

/** What gives memory its vectors. It may hold a key, so it is never stored or sent. */
export type EmbeddingSettings = { model: string } & (
  { local: LocalModel } | { endpoint: EmbeddingEndpoint }
);

/** The local model, unless LILITH_EMBEDDING_MODEL names an endpoint's. Undefined if that is `off`. */
export function embeddingsOf(environment: Environment): EmbeddingSettings | undefined {
  const { LILITH_EMBEDDING_MODEL: model = 'local' } = environment;
  if (model === 'local') return { model: LOCAL_NAME, local: localModelOf(environment) };
  return OFF.test(model) ? undefined : { model, endpoint: endpointOf(model, environment) };
}

function localModelOf(environment: Environment): LocalModel {
  const { HF_ENDPOINT = DEFAULT_HUB, HF_HOME, HF_HUB_OFFLINE = '' } = environment;
  const { LILITH_EMBEDDING_FOLDER: folder, XDG_CACHE_HOME = join(homedir(), '.cache') } =
    environment;
  if (!httpUrlOf(HF_ENDPOINT)) {
    throw new InputError('HF_ENDPOINT must be an http:// or https:// address.');
  }
  return {
    cache: pathOf(HF_HOME ?? join(XDG_CACHE_HOME, 'huggingface')),
    hub: ON.test(HF_HUB_OFFLINE) ? undefined : HF_ENDPOINT.replace(/\/+$/, ''),
    folder: folder && pathOf(folder),
  };
}

function endpointOf(model: string, environment: Environment): EmbeddingEndpoint {
  const chatUrl = environment.OPENAI_BASE_URL ?? DEFAULT_BASE_URL;
  const baseUrl = environment.LILITH_EMBEDDING_BASE_URL ?? chatUrl;
  // The model's key goes to no other endpoint than the model's.
  const chatKey = baseUrl === chatUrl ? environment.OPENAI_API_KEY : undefined;
  const apiKey = environment.LILITH_EMBEDDING_API_KEY ?? chatKey;
  if (baseUrl === DEFAULT_BASE_URL && apiKey === undefined) {
    throw new InputError(
      `${model} at OpenAI needs a key. Set LILITH_EMBEDDING_API_KEY, or another endpoint in ` +
        'LILITH_EMBEDDING_BASE_URL.',
    );
  }
  const endpoint = { model, baseUrl, apiKey };
  try {
    addressOf(endpoint, 'cheap');
  } catch {
    throw new InputError('Embeddings need an http:// or https:// base URL, and a key in ASCII.');
  }
  return endpoint;
}
