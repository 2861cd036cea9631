// A page as it is drawn, with a ref on each thing that takes input, and the way back from a ref.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { ElementHandle, Frame, Page } from 'playwright-core';
import { ToolError } from '../../tool.js';

const MAX_FRAMES = 20;
const FRAME_MS = 3000;
const FRAME_MARK = /<!--frame (\d+)-->/;
const SERIALISE = pageScript('serialise');

/** A window never gives out a ref twice, so that one from an earlier page names nothing. */
export class Refs {
  /** In the order in which they were first shown. `f2e5` is in the second. */
  private readonly frames: Frame[] = [];
  /** By a frame's prefix. The tabs themselves share the empty one. */
  private readonly lastNumbers = new Map<string, number>();

  /** `lastUsed` is the highest number that an earlier window showed. */
  constructor(private readonly lastUsed: number) {}

  async htmlOf(page: Page): Promise<string> {
    return isErrorPage(page) ? '' : this.serialise(page.mainFrame(), '', { left: MAX_FRAMES });
  }

  async elementAt(page: Page, ref: string): Promise<ElementHandle> {
    const [, inner, number] = /^(?:f(\d+))?e(\d+)$/.exec(ref) ?? [];
    const frame = inner ? this.frames[Number(inner) - 1] : page.mainFrame();
    const isShown = frame?.page() === page;
    const element = isShown && (await numbered(frame, Number(number)).catch(() => undefined));
    if (element) return element;
    throw new ToolError(
      `The page has no ${ref} now, and each new page has new refs. Read it again if you lack them.`,
    );
  }

  private async serialise(frame: Frame, prefix: string, frames: { left: number }): Promise<string> {
    const before = this.lastNumbers.get(prefix) ?? this.lastUsed;
    const { html, lastNumber } = await frame.evaluate<{ html: string; lastNumber: number }>(
      `{${SERIALISE}; serialise('${prefix}', ${before})}`,
    );
    this.lastNumbers.set(prefix, Number(lastNumber));

    const serialiseInner = async (number: number): Promise<string | undefined> => {
      const inner = await (await numbered(frame, number))?.contentFrame();
      if (!inner?.url() || isErrorPage(inner)) return undefined;
      if (!this.frames.includes(inner)) this.frames.push(inner);
      return this.serialise(inner, `f${this.frames.indexOf(inner) + 1}`, frames);
    };
    // Splitting on a group puts each frame's number at an odd place.
    const parts = html.split(FRAME_MARK).map(async (part, index) => {
      if (index % 2 === 0) return part;
      const inner = frames.left-- > 0 ? serialiseInner(Number(part)) : undefined;
      const late = delay(FRAME_MS, undefined, { ref: false });
      const text = await Promise.race([inner?.catch(() => undefined), late]);
      return text ?? '<p>[It could not be read.]</p>';
    });
    return (await Promise.all(parts)).join('');
  }
}

export function pageScript(name: string): string {
  return readFileSync(new URL(import.meta.resolve(`#assets/browser/${name}.js`)), 'utf8');
}

export function isErrorPage(frame: Pick<Frame, 'url'>): boolean {
  return frame.url().startsWith('chrome-error:');
}

/** The first thing that shows this text. A whole match beats a part, and a control beats prose. */
export async function elementSaying(page: Page, text: string): Promise<ElementHandle> {
  const frames = page.frames().filter((frame) => frame.url());
  for (const exact of [true, false]) {
    for (const frame of frames) {
      const named = (role: 'link' | 'button' | 'option'): ReturnType<Frame['locator']> =>
        frame.getByRole(role, { name: text, exact });
      const controls = named('link').or(named('button')).or(named('option'));
      for (const candidates of [controls, frame.getByText(text, { exact })]) {
        const [found] = await candidates.filter({ visible: true }).first().elementHandles();
        if (found) return found;
      }
    }
  }
  throw new ToolError(`Nothing on the page says ${JSON.stringify(text)}.`);
}

async function numbered(frame: Frame, number: number): Promise<ElementHandle | undefined> {
  const handle = await frame.evaluateHandle(`{
    const element = document[Symbol.for('lilith.refs')]?.elements.get(${number});
    element?.isConnected ? element : undefined;
  }`);
  return handle.asElement() ?? undefined;
}
