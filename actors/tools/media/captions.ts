import { z } from 'zod';
import { oneLine } from '../one-line.js';
import { ToolError } from '../tool.js';
import { readJson, Text } from '../web/net/service.js';
import { clockOf } from './times.js';
import type { Track, Video } from './yt-dlp.js';

/** yt-dlp reads a code as a regular expression. */
const PLAIN_CODE = /^\w[\w-]*$/;
/** It marks the automatic track that is in the spoken language, and not translated. */
const ORIGINAL = '-orig';
const MAX_CODES_SHOWN = 30;

const Captions = z.object({
  events: z.array(
    z.object({
      tStartMs: z.number().nonnegative().catch(0),
      segs: z.array(z.object({ utf8: Text })).default([]),
    }),
  ),
});

/**
 * What a person wrote comes before what a machine heard, and that before a translation.
 * Undefined if the video has no captions at all.
 */
export function chooseTrack(video: Video, language: string | undefined): Track | undefined {
  const automatic = tracksOf(video.automatic_captions, true);
  const heard = automatic.filter(({ code }) => code.endsWith(ORIGINAL));
  const untranslated = [...tracksOf(video.subtitles, false), ...heard];
  const all = [...untranslated, ...automatic];
  if (all.length === 0) {
    if (video.url) return undefined;
    throw new ToolError(`yt-dlp could not open the video. ${video.output.complaint}`);
  }

  const spoken = video.language || heard[0]?.code.slice(0, -ORIGINAL.length) || 'en';
  const wanted = (language || spoken).toLowerCase();
  const isExact = ({ code }: Track): boolean => code.toLowerCase() === wanted;
  const isAkin = ({ code }: Track): boolean => baseOf(code) === baseOf(wanted);
  const best = (tracks: Track[]): Track | undefined => tracks.find(isExact) ?? tracks.find(isAkin);
  const track = best(untranslated) ?? best(automatic) ?? (language ? undefined : all[0]);
  if (track) return track;
  const codes = [...new Set(all.map(({ code }) => code))].slice(0, MAX_CODES_SHOWN);
  throw new ToolError(`The video has no captions in ${language}. It has: ${codes.join(', ')}.`);
}

/** A line for each caption, after its time. */
export function captionLines(json3: string): string[] {
  const captions = readJson(json3, Captions);
  if (!captions) throw new ToolError('YouTube sent captions that cannot be read.');
  return captions.events.flatMap(({ tStartMs, segs }) => {
    const text = oneLine(segs.map(({ utf8 }) => utf8).join(''), Infinity);
    return text ? [`${clockOf(Math.floor(tStartMs / 1000))} ${text}`] : [];
  });
}

function tracksOf(tracks: Video['subtitles'], isAutomatic: boolean): Track[] {
  return Object.entries(tracks)
    .filter(([code, files]) => PLAIN_CODE.test(code) && files.some(({ ext }) => ext === 'json3'))
    .map(([code]) => ({ code, isAutomatic }));
}

function baseOf(code: string): string | undefined {
  return code.toLowerCase().split(/[-_]/)[0];
}
