import { ToolError } from '../tool.js';

const ID = /^[\w-]{11}$/;
const SITE = /^((www|m|music)\.)?youtube(-nocookie)?\.com$/;
const ID_IN_PATH = /^\/(?:shorts|embed|live|v)\/([^/]+)/;

/** Only the id is kept of what the model wrote, so nothing else can reach yt-dlp. */
export function watchUrlOf(text: string): string {
  const id = ID.test(text) ? text : idIn(text.includes('://') ? text : `https://${text}`);
  if (id && ID.test(id)) return `https://www.youtube.com/watch?v=${id}`;
  throw new ToolError('Give the URL or the id of one YouTube video.');
}

function idIn(address: string): string | undefined {
  if (!URL.canParse(address)) return undefined;
  const { hostname, pathname, searchParams } = new URL(address);
  if (hostname === 'youtu.be') return pathname.split('/')[1];
  if (!SITE.test(hostname)) return undefined;
  return ID_IN_PATH.exec(pathname)?.[1] ?? searchParams.get('v') ?? undefined;
}
