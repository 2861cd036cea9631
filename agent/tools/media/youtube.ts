import { oneLine } from '../../text/one-line.js';
import { ToolError, type ToolContext } from '../tool.js';
import { screened } from '../web/answer-keys.js';
import { followLink } from '../web/links.js';
import type { SharedLimits } from '../web/net/limiter.js';
import { Pages } from '../web/page/pages.js';
import { captionLines, chooseTrack } from './captions.js';
import { Ffmpeg } from './ffmpeg.js';
import type { FrameInput, TranscriptInput } from './index.js';
import { framesAt, type Pictures } from './pictures.js';
import type { MediaReader } from './reader.js';
import type { Program } from './settings.js';
import { clockOf, secondsOf, timesOf } from './times.js';
import { YtDlp, type Video } from './yt-dlp.js';

const ID = /^[\w-]{11}$/;
const SITE = /^((www|m|music)\.)?youtube(-nocookie)?\.com$/;
const ID_IN_PATH = /^\/(?:shorts|embed|live|v)\/([^/]+)/;

export class YouTube {
  private readonly ytDlp: YtDlp;
  private readonly pages = new Pages();

  constructor(program: Program, limits: SharedLimits) {
    this.ytDlp = new YtDlp(program, limits);
  }

  /** A video with no captions is transcribed, if there is a `mediaReader` that can. */
  async transcript(
    input: TranscriptInput,
    context: ToolContext,
    mediaReader?: () => Promise<MediaReader>,
  ): Promise<string> {
    const { language, start, offset } = input;
    const { signal } = context;
    const page = watchUrlOf(followLink(input.url, context));
    const startSeconds = secondsOf(start || '0');
    return this.pages.read(JSON.stringify([page, language, start]), { offset }, async () => {
      const video = await this.ytDlp.describe(page, signal);
      const track = chooseTrack(video, language);
      let lines = ['[The video has no captions, and no model is set up to transcribe it.]'];
      if (track) {
        const origin = `[${track.isAutomatic ? 'Automatic captions' : 'Captions'}: ${track.code}]`;
        const captions = await this.ytDlp.captions(video, track, signal);
        lines = [origin, ...captionLines(captions, startSeconds)];
      } else if (mediaReader) {
        const load = (): Promise<Buffer> => this.ytDlp.sound(video, signal);
        const words = await (
          await mediaReader()
        )
          .hear(load, input, context)
          .catch((error: unknown) => {
            if (!(error instanceof ToolError)) throw error;
            throw new ToolError(
              `The video has no captions, and was not transcribed. ${error.message}`,
            );
          });
        lines = ['[The video has no captions. A model transcribed its sound.]', words];
      }
      return { text: screened(page, [headingOf(video), '', ...lines].join('\n')) };
    });
  }

  async frames(
    { url, times }: FrameInput,
    ffmpeg: Program,
    context: ToolContext,
  ): Promise<Pictures> {
    const { signal } = context;
    const seconds = timesOf(times);
    const video = await this.ytDlp.describe(watchUrlOf(followLink(url, context)), signal);
    const { duration = Infinity } = video;
    if (!video.url) throw new ToolError(`yt-dlp found no picture. ${video.output.complaint}`);
    if (seconds.some((time) => time >= duration)) {
      throw new ToolError(`The video ends at ${clockOf(duration)}.`);
    }
    const stream = { url: video.url, headers: video.http_headers };
    return framesAt(seconds, await new Ffmpeg(ffmpeg, signal).framesOfStream(stream, seconds));
  }
}

function headingOf({ title, channel, upload_date, duration, description }: Video): string {
  const uploaded = upload_date.replace(/^(\d{4})(\d\d)(\d\d)$/, 'uploaded $1-$2-$3');
  const facts = [channel, uploaded, duration && `length ${clockOf(duration)}`].filter(Boolean);
  const lines = [`# ${title}`, facts.join(' | '), description];
  return lines
    .map((line) => oneLine(line))
    .filter(Boolean)
    .join('\n');
}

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
