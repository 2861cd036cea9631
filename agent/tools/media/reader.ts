import { ToolError, type ToolContext } from '../tool.js';
import { screened } from '../web/answer-keys.js';
import { Breaker, TierFailed } from './breaker.js';
import type { AudioInput, ImageInput } from './index.js';
import { isUrl, Loader, sourceOf } from './loader.js';
import { picturesOf, type Pictures } from './pictures.js';
import { partOf } from './recording.js';
import type { MediaSettings } from './settings.js';
import { clockOf, secondsOf } from './times.js';
import { Vision } from './vision.js';

const LANGUAGE = /^([a-z]{2,3})(?:[-_]\w+)?$/i;

/** Turns files that are not text into text, with the help of other models. */
export class MediaReader {
  private readonly loader: Loader;
  private readonly vision: Vision;
  private readonly hearing = new Breaker();

  constructor(
    private readonly settings: MediaSettings,
    allowHosts: string[],
  ) {
    this.loader = new Loader(allowHosts);
    this.vision = new Vision(settings.visionTiers);
  }

  async inspect({ question, ...part }: ImageInput, context: ToolContext): Promise<string> {
    const source = sourceOf(part.source, context);
    const bytes = await this.loader.load(source, context);
    const pictures = await picturesOf(bytes, part, this.settings, context.signal);
    return screenedIfWeb(source, await this.describe(pictures, question, context));
  }

  async describe(
    { images, caption }: Pictures,
    question: string,
    context: ToolContext,
  ): Promise<string> {
    const label = caption ? `[${caption}]\n` : '';
    return label + (await this.vision.ask(label + question, images, context));
  }

  async transcribe(input: AudioInput, context: ToolContext): Promise<string> {
    const source = sourceOf(input.source, context);
    const load = (): Promise<Buffer> => this.loader.load(source, context);
    return screenedIfWeb(source, await this.hear(load, input, context));
  }

  /** The words of one part of a recording, and how to go on. */
  async hear(
    load: () => Promise<Buffer>,
    input: Omit<AudioInput, 'source'>,
    { signal, pay, warn }: ToolContext,
  ): Promise<string> {
    const start = secondsOf(input.start || '0');
    const language = languageOf(input.language);
    const bytes = await load();
    const { recording, next } = await partOf(bytes, start, this.settings.ffmpeg, signal);

    const { text } = await this.hearing
      .call('audio', () =>
        pay('audio', (model) => model.transcribe({ ...recording, language }, signal)),
      )
      .catch((error: unknown) => {
        if (error instanceof TierFailed) {
          warn(`The audio tier could not transcribe. ${error.message}`);
        }
        throw error;
      });
    signal.throwIfAborted();
    const more = next ? `\n\n[For what follows, use start="${clockOf(next)}".]` : '';
    return (text || '[No speech was heard.]') + more;
  }
}

function screenedIfWeb(source: string, text: string): string {
  return isUrl(source) ? screened(source, text) : text;
}

function languageOf(text: string | undefined): string | undefined {
  if (!text) return undefined;
  const code = LANGUAGE.exec(text)?.[1];
  if (!code) throw new ToolError(`"${text}" is not a language code. Use one such as en or zh.`);
  return code.toLowerCase();
}
