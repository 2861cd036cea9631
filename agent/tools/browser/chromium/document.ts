// A page as it is drawn, with a ref on each thing that takes input, and the way back from a ref.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { ElementHandle, Frame, Page } from 'playwright-core';
import { ToolError } from '../../tool.js';

const MAX_FRAMES = 20;
const FRAME_MS = 3000;
const FRAME_MARK = /<!--frame (\d+)-->/;
const SERIALISE = pageScript('serialise');

/** Each page's frames, in the order in which they were first shown. `f2e5` is in the second. */
const framesOf = new WeakMap<Page, Frame[]>();

export function pageScript(name: string): string {
  return readFileSync(new URL(import.meta.resolve(`#assets/browser/${name}.js`)), 'utf8');
}

export function htmlOf(page: Page): Promise<string> {
  const frames = framesOf.get(page) ?? [];
  framesOf.set(page, frames);
  let framesLeft = MAX_FRAMES;

  async function serialise(frame: Frame, prefix: string): Promise<string> {
    const html = await frame.evaluate<string>(`{${SERIALISE}; serialise('${prefix}')}`);
    // Splitting on a group puts each frame's number at an odd place.
    const parts = html.split(FRAME_MARK).map(async (part, index) => {
      if (index % 2 === 0) return part;
      const inner = framesLeft-- > 0 ? serialiseInner(frame, Number(part)) : undefined;
      const late = delay(FRAME_MS, undefined, { ref: false });
      const text = await Promise.race([inner?.catch(() => undefined), late]);
      return text ?? '<p>[It could not be read.]</p>';
    });
    return (await Promise.all(parts)).join('');
  }

  async function serialiseInner(parent: Frame, number: number): Promise<string | undefined> {
    const frame = await (await numbered(parent, number))?.contentFrame();
    if (!frame?.url() || isErrorPage(frame)) return undefined;
    if (!frames.includes(frame)) frames.push(frame);
    return serialise(frame, `f${frames.indexOf(frame) + 1}`);
  }

  return isErrorPage(page) ? Promise.resolve('') : serialise(page.mainFrame(), '');
}

export function isErrorPage(frame: Pick<Frame, 'url'>): boolean {
  return frame.url().startsWith('chrome-error:');
}

export async function elementAt(page: Page, ref: string): Promise<ElementHandle> {
  const [, inner, number] = /^(?:f(\d+))?e(\d+)$/.exec(ref) ?? [];
  const frame = inner ? framesOf.get(page)?.[Number(inner) - 1] : page.mainFrame();
  const element = frame && (await numbered(frame, Number(number)).catch(() => undefined));
  if (!element) throw new ToolError(`The page has no ${ref} now. Read it again for its refs.`);
  return element;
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
    const element = document[Symbol.for('lilith.refs')]?.elements[${number - 1}];
    element?.isConnected ? element : undefined;
  }`);
  return handle.asElement() ?? undefined;
}
