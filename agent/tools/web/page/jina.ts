import { z } from 'zod';
import { ToolError } from '../../tool.js';
import { refuseAnswerAddress } from '../answer-keys.js';
import { readJson, Service, Text } from '../net/service.js';
import type { ServiceSettings } from '../settings.js';
import { removeNoise } from '../html/noise.js';

const ADDRESS = 'https://r.jina.ai';
const KEYLESS_RATE = { requests: 20, perMs: 60_000 };
const KEYED_RATE = { requests: 500, perMs: 60_000 };
// Reading a page directly beats waiting for a turn.
const MAX_WAIT_MS = 0;
const TARGET_FAILED = /Target URL returned error|requiring CAPTCHA/i;

const Reply = z.object({
  data: z.object({
    title: Text,
    url: Text,
    content: z.string().trim().min(1),
    warning: Text,
  }),
});

export class JinaReader {
  private readonly service: Service;

  constructor(private readonly settings: ServiceSettings) {
    this.service = new Service(settings.key ? KEYED_RATE : KEYLESS_RATE, MAX_WAIT_MS);
  }

  /** Rejects with a ToolError when the page should be read directly instead. */
  async read(page: URL, signal: AbortSignal): Promise<string> {
    const { key, url: root = ADDRESS } = this.settings;
    const address = `${root.replace(/\/$/, '')}/${page.href}`;
    if (!URL.canParse(address)) throw new ToolError("Jina Reader's url setting is not a URL.");

    const headers = { accept: 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
    const reply = await this.service.call({ url: new URL(address), headers }, signal);
    const data = reply.status === 200 ? readJson(reply.text, Reply)?.data : undefined;
    if (!data || TARGET_FAILED.test(data.warning)) {
      throw new ToolError('Jina Reader could not read the page.');
    }
    // Jina follows redirects by itself.
    refuseAnswerAddress(data.url);
    const text = removeNoise(data.content);
    return data.title ? `# ${data.title}\n\n${text}` : text;
  }
}
