import { unescape } from 'node:querystring';
import { bundled } from '../../../bundle.js';
import { runIsolated } from '../../isolation/isolate.js';
import { ToolError } from '../../tool.js';
import { AnswersBlocked, refuseAnswerAddress, screened } from '../answer-keys.js';
import { isPublicAddress } from '../net/address.js';
import { download, type Download } from '../net/download.js';
import { Guard, parseModelUrl } from '../net/guard.js';
import type { WebSettings } from '../settings.js';
import { JinaReader } from './jina.js';
import { Pages } from './pages.js';
import type { Reading } from './to-text.js';

const TO_TEXT = bundled('page-to-text');

interface PageRequest extends Reading {
  url: string;
  offset: number;
  maxChars: number;
}

export class PageReader {
  private readonly guard: Guard;
  private readonly jina: JinaReader | undefined;
  private readonly pages = new Pages();

  constructor({ allowHosts, jina, blocksAnswers }: WebSettings, isPublic = isPublicAddress) {
    this.guard = new Guard(allowHosts, isPublic, blocksAnswers);
    this.jina = jina && new JinaReader(jina);
  }

  async read(request: PageRequest, signal: AbortSignal): Promise<string> {
    const { offset, maxChars, full, selector } = request;
    const { blocksAnswers } = this.guard;
    const encoding = request.encoding?.trim() || undefined;
    const url = parseModelUrl(request.url);
    if (blocksAnswers) refuseAnswerAddress(url.href);
    const member = url.hash.startsWith('#/') ? unescape(url.hash.slice(2)) : undefined;
    url.hash = '';

    const key = JSON.stringify([url, full, encoding, member, selector]);
    const load = async (): Promise<string> => {
      const text = await this.load(url, { full, encoding, member, selector }, signal);
      return blocksAnswers ? screened(url.href, text) : text;
    };
    return this.pages.read(key, { offset, maxChars }, load);
  }

  private async load(url: URL, reading: Reading, signal: AbortSignal): Promise<string> {
    const needsBytes = reading.full || reading.encoding || reading.member || reading.selector;
    if (this.jina && !needsBytes && (await this.guard.isPublic(url))) {
      try {
        return await this.jina.read(url, signal);
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        if (error instanceof AnswersBlocked && this.guard.blocksAnswers) throw error;
      }
    }
    return textOfDownload({ ...(await download(url, this.guard, signal)), ...reading }, signal);
  }
}

export function textOfDownload(input: Download & Reading, signal: AbortSignal): Promise<string> {
  return runIsolated({ module: TO_TEXT, name: 'downloadToText', input }, signal);
}
