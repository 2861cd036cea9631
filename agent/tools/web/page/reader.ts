// Reads a URL as text, directly or through a reader service, for fetch_url to show in pages.
import { unescape } from 'node:querystring';
import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import { removeNoise } from '../../html/noise.js';
import { runIsolated } from '../../isolation/isolate.js';
import { ToolError } from '../../tool.js';
import { AnswersBlocked, refuseAnswerAddress, screened } from '../answer-keys.js';
import { isPublicAddress } from '../net/address.js';
import { download, type Download } from '../net/download.js';
import { Guard, parseModelUrl } from '../net/guard.js';
import { readJson, Service, Text } from '../net/service.js';
import { TooMuch } from '../net/transfer.js';
import type { ServiceSettings, WebSettings } from '../settings.js';
import { Pages, type LongText, type PartRequest } from './pages.js';
import { saveDownload, type Destination } from './save.js';
import type { Reading } from './to-text.js';

const TO_TEXT = bundled('page-to-text');

interface PageRequest extends Reading, Omit<PartRequest, 'full'> {
  url: string;
}

const SAVE_ADVICE = 'To get the file itself, use save_as.';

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

export class PageReader {
  private readonly guard: Guard;
  private readonly jina: JinaReader | undefined;
  private readonly pages = new Pages();

  constructor({ allowHosts, jina, blocksAnswers }: WebSettings, isPublic = isPublicAddress) {
    this.guard = new Guard(allowHosts, isPublic, blocksAnswers);
    this.jina = jina && new JinaReader(jina);
  }

  async read(request: PageRequest, signal: AbortSignal): Promise<string> {
    const { full, selector } = request;
    const { blocksAnswers } = this.guard;
    const encoding = request.encoding?.trim() || undefined;
    const url = parseModelUrl(request.url);
    if (blocksAnswers) refuseAnswerAddress(url.href);
    const member = url.hash.startsWith('#/') ? unescape(url.hash.slice(2)) : undefined;
    url.hash = '';

    const key = JSON.stringify([url, full, encoding, member, selector]);
    const load = async (): Promise<LongText> => {
      const page = await this.load(url, { full, encoding, member, selector }, signal);
      if (blocksAnswers) screened(url.href, page.text);
      return page;
    };
    return this.pages.read(key, request, load);
  }

  save(address: string, destination: Destination, signal: AbortSignal): Promise<string> {
    const url = parseModelUrl(address);
    if (url.hash.startsWith('#/')) {
      throw new ToolError('save_as takes the whole archive. Leave out the part from "#/" on.');
    }
    url.hash = '';
    return saveDownload(url, destination, { guard: this.guard, signal });
  }

  private async load(url: URL, reading: Reading, signal: AbortSignal): Promise<LongText> {
    const needsBytes = reading.full || reading.encoding || reading.member || reading.selector;
    if (this.jina && !needsBytes && (await this.guard.isPublic(url))) {
      try {
        return await this.jina.read(url, signal);
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        if (error instanceof AnswersBlocked && this.guard.blocksAnswers) throw error;
      }
    }
    const got = await download(url, this.guard, signal).catch((error: unknown) => {
      throw error instanceof TooMuch ? withSaveAdvice(error) : error;
    });
    const text = await textOfDownload({ ...got, ...reading }, signal).catch((error: unknown) => {
      throw error instanceof ToolError && !reading.selector ? withSaveAdvice(error) : error;
    });
    return { text, base: baseOf(got) };
  }
}

function withSaveAdvice({ message }: ToolError): ToolError {
  return new ToolError(`${message} ${SAVE_ADVICE}`);
}

/** Only a page's links are shortened. Any other text is shown as it came. */
export function baseOf({ url, contentType }: Download): string | undefined {
  return /html/i.test(contentType) ? url.replace(/#.*/, '') : undefined;
}

export function textOfDownload(input: Download & Reading, signal: AbortSignal): Promise<string> {
  return runIsolated({ module: TO_TEXT, name: 'downloadToText', input }, signal);
}

class JinaReader {
  private readonly service: Service;

  constructor(private readonly settings: ServiceSettings) {
    this.service = new Service(settings.key ? KEYED_RATE : KEYLESS_RATE, MAX_WAIT_MS);
  }

  /** Rejects with a ToolError when the page should be read directly instead. */
  async read(page: URL, signal: AbortSignal): Promise<LongText> {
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
    return { text: data.title ? `# ${data.title}\n\n${text}` : text, base: page.href };
  }
}
