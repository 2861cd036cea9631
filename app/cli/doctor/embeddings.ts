import { join } from 'node:path';
import {
  EndpointEmbedder,
  type EmbeddingEndpoint,
} from '../../../agent/model/embedding/endpoint.js';
import * as files from '../../../agent/model/embedding/local/files.js';
import { embeddingsOf } from '../../settings/embeddings.js';
import type { UserSettings } from '../../settings/settings.js';
import { failed, ok, skipped, type Finding } from './finding.js';

const NAME = 'embeddings';

/** It fetches nothing. */
export async function checkEmbeddings({ environment }: UserSettings): Promise<Finding[]> {
  try {
    const settings = embeddingsOf(environment);
    if (!settings) return [skipped(NAME, 'Off, so memory is searched by words alone.')];
    return [
      await ('local' in settings ? checkFiles(settings.local) : checkEndpoint(settings.endpoint)),
    ];
  } catch (error) {
    return [failed(NAME, error)];
  }
}

async function checkFiles(model: files.LocalModel): Promise<Finding> {
  const { FILES, MEGABYTES, MODEL, REVISION } = files;
  const folder = files.folderOf(model);
  if (!model.folder && files.missingFrom(model).length > 0) {
    const when = model.hub
      ? 'at first use, or by `lilith nm2 embed`'
      : 'unless HF_HUB_OFFLINE is set';
    return skipped(NAME, `${MODEL} (${MEGABYTES} MB) is not here yet. It is fetched ${when}.`);
  }
  for (const file of FILES) {
    const path = join(folder, file.name);
    if (await files.isIntact(path, file).catch(() => false)) continue;
    const fix = model.folder
      ? `Copy it from revision ${REVISION} of ${MODEL}.`
      : 'Delete it, and it is fetched again.';
    return failed(NAME, `${path} is missing or has the wrong hash.`, fix);
  }
  return ok(NAME, `${MODEL}, in ${folder}.`);
}

async function checkEndpoint(endpoint: EmbeddingEndpoint): Promise<Finding> {
  let problem = '';
  const embedder = new EndpointEmbedder(endpoint, { warn: (text) => (problem = text) });
  const vector = await embedder.embedQuery('Hello.');
  return vector
    ? ok(NAME, `${endpoint.model} gives ${vector.length} dimensions.`)
    : failed(NAME, problem);
}
