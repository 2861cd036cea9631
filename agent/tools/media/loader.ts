import { asBuffer } from '../files/formats/format.js';
import { ToolError, type ToolContext } from '../tool.js';
import { shownLink } from '../web/links.js';
import { isPublicAddress } from '../web/net/address.js';
import { download } from '../web/net/download.js';
import { Guard, parseWebUrl } from '../web/net/guard.js';
import { readMedia } from './read.js';

const HEAD_BYTES = 256;

export function isUrl(source: string): boolean {
  return /^[a-z]+:\/\//i.test(source);
}

/** A short link stands for its URL, unless the workspace has a file of that name. */
export function sourceOf(written: string, context: ToolContext): string {
  const isFile = written.startsWith('./') && context.workspace.locate(written).stats;
  return (isFile ? undefined : shownLink(written, context)) ?? written;
}

/** Gets the bytes of a file in the workspace, of an archive's member, or at a URL. */
export class Loader {
  private readonly guard: Guard;

  constructor(allowHosts: string[]) {
    this.guard = new Guard(allowHosts, isPublicAddress);
  }

  async load(source: string, context: ToolContext): Promise<Buffer> {
    const bytes = await (isUrl(source) ? this.fetch(source, context) : readMedia(source, context));
    if (bytes.length === 0) throw new ToolError(`${source} is empty.`);
    return asBuffer(bytes);
  }

  private async fetch(source: string, { signal }: ToolContext): Promise<Uint8Array> {
    const { bytes, contentType } = await download(parseWebUrl(source), this.guard, signal);
    const isPage =
      /html/i.test(contentType) && /^\s*</.test(asBuffer(bytes).toString('utf8', 0, HEAD_BYTES));
    if (isPage) {
      throw new ToolError(`${source} is a web page. Find the file's own URL with fetch_url.`);
    }
    return bytes;
  }
}
