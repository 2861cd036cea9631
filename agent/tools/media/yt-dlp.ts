import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { proxyFor } from '../../http/proxy.js';
import { withScratch } from '../program.js';
import { ToolError } from '../tool.js';
import { Limiter, NoTurn, type SharedLimits } from '../web/net/limiter.js';
import { readJson, Text } from '../web/net/service.js';
import { INPUT, runChecked, withInput, type Output } from './program.js';
import type { Program } from './settings.js';

const YOUTUBE = new URL('https://www.youtube.com');
const MAX_WAIT_MS = 60_000;
const PAUSE_AFTER_BLOCK_MS = 300_000;
const BLOCKED = /HTTP Error 429|not a bot|rate.limited/i;
const CACHED_VIDEOS = 8;
const CACHE_MS = 15 * 60_000;

const ALWAYS = [
  ...['--ignore-config', '--no-cache-dir', '--no-playlist', '--use-extractors', 'youtube'],
  ...['--socket-timeout', '20'],
];

const WITHOUT_MEDIA = [
  '--skip-download',
  // A video whose picture cannot be had may still have captions.
  '--ignore-no-formats-error',
  // One stream, which ffmpeg can seek in.
  ...['--format', 'bv*[height<=1080][protocol=https]/bv*[height<=1080]/bv*'],
];

const MAX_SOUND_MEGABYTES = 200;
const SOUND = [
  // Speech needs few bits. Without ffmpeg, a small file is also the only kind that can be sent.
  ...['--format', 'ba[abr<=80][protocol=https]/ba/w', '--fixup', 'never', '--no-progress'],
  ...['--max-filesize', `${MAX_SOUND_MEGABYTES}M`, '--output', 'sound.%(ext)s'],
];

const Tracks = z.record(z.string(), z.array(z.object({ ext: Text }))).catch({});
const HeaderText = z.string().regex(/^[ -~]*$/);

const Format = z.object({ language: Text, language_preference: z.number().catch(0) });

const Video = z.object({
  id: z.string(),
  title: Text,
  channel: Text,
  upload_date: Text,
  description: Text,
  language: Text,
  duration: z.number().optional().catch(undefined),
  is_live: z.boolean().catch(false),
  formats: z.array(Format).catch([]),
  subtitles: Tracks,
  automatic_captions: Tracks,
  /** Of the chosen stream. */
  url: z
    .string()
    .regex(/^https?:\/\//)
    .catch(''),
  http_headers: z.record(HeaderText, HeaderText).catch({}),
});
export type Video = z.infer<typeof Video> & { output: Output };

export interface Track {
  code: string;
  isAutomatic: boolean;
}

/** The calls that Lilith makes of yt-dlp. */
export class YtDlp {
  private readonly limiter: Limiter;
  private readonly videos = new LRUCache<string, Video>({ max: CACHED_VIDEOS, ttl: CACHE_MS });

  constructor(
    private readonly program: Program,
    limits: SharedLimits,
  ) {
    this.limiter = new Limiter(limits, MAX_WAIT_MS);
  }

  async describe(url: string, signal: AbortSignal): Promise<Video> {
    const known = this.videos.get(url);
    if (known) return known;
    const args = [...WITHOUT_MEDIA, '--dump-single-json', '--', url];
    const output = await withScratch((folder) => this.run(args, folder, signal));
    const fields = readJson(output.bytes.toString(), Video);
    if (!fields) throw new ToolError(`yt-dlp did not describe the video. ${output.complaint}`);
    const video = { ...fields, output };
    if (video.url) this.videos.set(url, video);
    return video;
  }

  /** The track in YouTube's json3 format, which unlike WebVTT holds each word only once. */
  captions(video: Video, { code, isAutomatic }: Track, signal: AbortSignal): Promise<string> {
    const kind = isAutomatic ? '--write-auto-subs' : '--write-subs';
    const track = [kind, '--sub-langs', code, '--sub-format', 'json3', '--output', 'captions'];
    return withInput(video.output.bytes, async (folder) => {
      const { complaint } = await this.run(
        [...WITHOUT_MEDIA, ...track, '--load-info-json', INPUT],
        folder,
        signal,
      );
      const file = (await readdir(folder)).find((name) => name.endsWith('.json3'));
      if (!file) throw new ToolError(`yt-dlp did not get the captions. ${complaint}`);
      return readFile(join(folder, file), 'utf8');
    });
  }

  async sound(video: Video, signal: AbortSignal): Promise<Buffer> {
    if (video.is_live) throw new ToolError('It is still being broadcast.');
    return withInput(video.output.bytes, async (folder) => {
      const { complaint } = await this.run([...SOUND, '--load-info-json', INPUT], folder, signal);
      const file = (await readdir(folder)).find((name) => /^sound\.\w+$/.test(name));
      if (file) return readFile(join(folder, file));
      const cause = complaint || `It may be over ${MAX_SOUND_MEGABYTES} MB.`;
      throw new ToolError(`yt-dlp did not get the sound. ${cause}`);
    });
  }

  private async run(args: string[], folder: string, signal: AbortSignal): Promise<Output> {
    const work = (): Promise<Output> =>
      runChecked(this.program, [...ALWAYS, ...args], { folder, signal, proxy: proxyFor(YOUTUBE) });
    try {
      const output = await this.limiter.run(work, signal);
      this.heed(output.complaint);
      return output;
    } catch (error) {
      if (error instanceof NoTurn) throw new ToolError("YouTube's rate limit is used up for now.");
      if (error instanceof ToolError) this.heed(error.message);
      throw error;
    }
  }

  private heed(complaint: string): void {
    if (BLOCKED.test(complaint)) this.limiter.pauseFor(PAUSE_AFTER_BLOCK_MS);
  }
}
