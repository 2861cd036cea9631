// The browser of a task that nobody watches. What it shows and saves is screened for GAIA's answers.
import { createReadStream, existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { someOf } from '../../text/clip.js';
import { save, unusedName } from '../files/disk.js';
import { formatSize } from '../files/sizes.js';
import { picturePath } from '../media/picture-file.js';
import { Vision } from '../media/vision.js';
import type { Resource } from '../resources.js';
import type { ToolContext } from '../tool.js';
import { AnswersBlocked, refuseAnswerAddress, screened, warningOf } from '../web/answer-keys.js';
import { isPublicAddress } from '../web/net/address.js';
import { Guard } from '../web/net/guard.js';
import { refuseAnswerFile } from '../web/page/save.js';
import { BROWSER_TOOL, type BrowserSettings } from './index.js';
import type { Snapshot } from './messages.js';
import { headOf, PageView, textOf } from './page-view.js';
import { requireArguments, type Request } from './request.js';
import { BrowserWindow, type WindowSettings } from './window.js';

const MAX_STEM_CHARS = 60;
const DOWNLOAD_NOTE = /^\[Downloaded [\d.]+ \w+ to ([^\s/]+), for code and file tools\.\]$/gm;
const DEFAULT_QUESTION = 'Describe this web page, with all that its pictures and charts show.';

/** One task's window. The address of its page is journaled, so that its loss can be made good. */
class TaskWindow implements Resource {
  readonly view = new PageView();

  constructor(readonly window: BrowserWindow) {}

  get isEmpty(): boolean {
    return this.window.lastUrl === undefined;
  }

  get memo(): string | undefined {
    return this.window.lastUrl;
  }

  close(): Promise<void> {
    return Promise.resolve(this.window.close());
  }
}

export class TaskBrowser {
  private readonly settings: WindowSettings;
  private readonly vision: Vision | undefined;

  constructor({ chromium, allowHosts, visionTiers }: BrowserSettings) {
    this.settings = { chromium, guard: new Guard(allowHosts, isPublicAddress), isAttended: false };
    this.vision = visionTiers.length > 0 ? new Vision(visionTiers) : undefined;
  }

  async run(request: Request, context: ToolContext): Promise<string> {
    requireArguments(request);
    if (request.action === 'open') refuseAnswerAddress(request.url ?? '');
    const { window, view } = context.hold(
      BROWSER_TOOL,
      (wasLost, url = '') =>
        new TaskWindow(new BrowserWindow(this.settings, wasLost ? url : undefined)),
    );
    if (request.action === 'close') return window.dismiss();

    const gone = window.isOpen ? [] : missingDownloads(context);
    const snapshot = await window.perform(request, context);
    const { url, title, notes, blocked, downloads } = snapshot;
    if (gone.length > 0) notes.push(`These downloads are gone, so repeat them: ${someOf(gone)}`);
    for (const address of blocked) context.warn(warningOf('a request', address));
    if (blocked.length > 0) notes.push(new AnswersBlocked(url).message);
    for (const download of downloads) notes.push(await saveDownload(download, context));
    const text = await textOf(snapshot, context.signal);
    screened(url, [title, ...notes, text].join('\n'));
    if (request.action !== 'screenshot') return view.show(snapshot, text, request, context);

    const png = await window.screenshot(request, context.signal);
    return `${headOf(snapshot)}\n${screened(url, await this.look(png, request, context))}`;
  }

  /** A picture that was given a path and no question is only saved. */
  private async look(png: Buffer, request: Request, context: ToolContext): Promise<string> {
    const { workspace } = context;
    const path = picturePath(request.path, workspace.root);
    await save({ workspace, path }, png);
    const saved = `Saved a picture of the window to ${path}.`;
    const question = request.question || (request.path ? undefined : DEFAULT_QUESTION);
    if (!question) return saved;
    if (!this.vision) return `${saved} No vision model is set to look at it.`;
    const image = { mediaType: 'image/png', base64: png.toString('base64') } as const;
    return `${saved}\n\n${await this.vision.ask(question, [image], context)}`;
  }
}

/** A fork has the earlier results, but not their files. */
function missingDownloads({ earlierTexts, workspace }: ToolContext): string[] {
  const notes = (earlierTexts?.() ?? []).flatMap((text) => [...text.matchAll(DOWNLOAD_NOTE)]);
  return notes
    .map(([, path = '']) => path)
    .filter((path) => !existsSync(join(workspace.root, path)));
}

async function saveDownload(
  download: Snapshot['downloads'][number],
  { workspace, signal }: ToolContext,
): Promise<string> {
  await refuseAnswerFile(download.path, download.url, signal);
  // The site chose the name, so it is kept plain, and takes the place of no other file.
  const { name, ext } = parse(download.name.replace(/[^\p{L}\p{N}._-]+/gu, '_'));
  const stem = [...name.replace(/^[.-]+/, '')].slice(0, MAX_STEM_CHARS).join('') || 'download';
  const path = unusedName(workspace.root, stem, /^\.\w{1,12}$/.test(ext) ? ext.slice(1) : 'bin');
  await save({ workspace, path }, createReadStream(download.path, { signal }));
  const size = formatSize((await stat(download.path)).size);
  return `Downloaded ${size} to ${path}, for code and file tools.`;
}
