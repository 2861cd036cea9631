import { execFileSync } from 'node:child_process';
import { createModel } from '../../../../dist/agent/model/client.js';
import { findProgram } from '../../../../dist/agent/tools/find-program.js';
import { mediaTools } from '../../../../dist/agent/tools/media/index.js';
import { youtubeLimits } from '../../../../dist/agent/tools/media/settings.js';
import { byTier } from '../../../../dist/app/settings/models.js';
import { withFolder } from '../../../support/folder.js';
import { sendJson, withServer } from '../../../support/server.js';
import { completion, KEY } from '../../model/provider.js';
import { agentWith } from '../support.js';

function programOf(name) {
  const path = findProgram(name, process.env.PATH);
  return path && { path, environment: { PATH: process.env.PATH } };
}

export const FFMPEG = programOf('ffmpeg');
export const PDFTOPPM = programOf('pdftoppm');

export function ffmpeg(args, options) {
  return execFileSync(FFMPEG.path, ['-loglevel', 'error', ...args.split(' ')], options);
}

async function readRequest(request, body) {
  if (request.url.endsWith('/audio/transcriptions')) {
    const form = await new Response(body, { headers: request.headers }).formData();
    return { ...Object.fromEntries(form), key: request.headers.authorization };
  }
  const { model, messages } = JSON.parse(body);
  const parts = messages.at(-1).content;
  const urls = parts.slice(0, -1).map((part) => part.image_url.url);
  return {
    model,
    question: parts.at(-1).text,
    urls,
    images: urls.map((url) => Buffer.from(url.split(',')[1], 'base64')),
  };
}

/** A workspace, and a server that has `files` too and a model named after each tier. */
export function withMedia({ files = {}, answers = {}, ...settings }, use) {
  const requests = [];
  async function serve(request, response, body) {
    if (request.method === 'GET') return response.end(files[request.url.slice(1)]);
    const asked = await readRequest(request, body);
    requests.push(asked);
    const usual = asked.file ? { text: ' One, two. ' } : completion({ content: 'A red square.' });
    const [status, reply] = answers[asked.model] ?? [200, usual];
    sendJson(response, status, reply);
  }
  return withFolder(files, (folder) =>
    withServer(serve, (url) => {
      const model = createModel(
        byTier((tier) => ({ model: tier, baseUrl: url, apiKey: KEY, retries: 0 })),
      );
      const newAgent = ({ allowHosts = [], programs, ...options } = {}) => {
        const media = {
          visionTiers: ['vision'],
          canTranscribe: true,
          youtubeLimits: youtubeLimits(),
          ...settings,
          ...programs,
        };
        return agentWith(mediaTools(media, allowHosts), { folder, model, ...options });
      };
      return use({ ...newAgent(), newAgent, requests, folder, url });
    }),
  );
}
