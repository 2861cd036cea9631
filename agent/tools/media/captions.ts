import { z } from 'zod';
import { oneLine } from '../../text/one-line.js';
import { ToolError } from '../tool.js';
import { readJson, Text } from '../web/net/service.js';
import { clockOf } from './times.js';
import type { Track, Video } from './yt-dlp.js';

/** yt-dlp reads a code as a regular expression. */
const PLAIN_CODE = /^\w[\w-]*$/;
/** It marks an automatic track that is not translated. Each dub has one too. */
const ORIGINAL = '-orig';
/** yt-dlp's `language_preference` for the sound that is not a dub. */
const ORIGINAL_SOUND = 10;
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
  const written = tracksOf(video.subtitles, false);
  const untranslated = [...written, ...heard];
  const all = [...untranslated, ...automatic];
  if (all.length === 0) {
    if (video.url) return undefined;
    throw new ToolError(`yt-dlp could not open the video. ${video.output.complaint}`);
  }

  const wanted = (language || spokenLanguage(video, heard, written)).toLowerCase();
  const isExact = ({ code }: Track): boolean => code.toLowerCase() === wanted;
  const isAkin = ({ code }: Track): boolean => baseOf(code) === baseOf(wanted);
  const best = (tracks: Track[]): Track | undefined => tracks.find(isExact) ?? tracks.find(isAkin);
  const track = best(untranslated) ?? best(automatic) ?? (language ? undefined : all[0]);
  if (track) return track;
  const codes = [...new Set(all.map(({ code }) => code))].slice(0, MAX_CODES_SHOWN);
  throw new ToolError(`The video has no captions in ${language}. It has: ${codes.join(', ')}.`);
}

function spokenLanguage({ formats, language }: Video, heard: Track[], written: Track[]): string {
  const original = formats.find((sound) => sound.language_preference === ORIGINAL_SOUND);
  if (original?.language) return original.language;
  const codes = heard.map(({ code }) => code.slice(0, -ORIGINAL.length));
  if (codes.length <= 1) return language || codes[0] || 'en';

  // With dubs, yt-dlp may take `language` from whichever track comes first, so it is no guide.
  const isWritten = (code: string): boolean =>
    written.some((track) => baseOf(track.code) === baseOf(code));
  const likely = codes.some(isWritten) ? codes.filter(isWritten) : codes;
  // YouTube dubs English into many languages, and other languages into English.
  const isEnglish = (code: string): boolean => baseOf(code) === 'en';
  const isFromEnglish = codes.length > 2;
  return likely.find((code) => isEnglish(code) === isFromEnglish) ?? likely[0] ?? 'en';
}

/** A line for each caption from `startSeconds` on, after its time. */
export function captionLines(json3: string, startSeconds = 0): string[] {
  const captions = readJson(json3, Captions);
  if (!captions) throw new ToolError('YouTube sent captions that cannot be read.');
  return captions.events.flatMap(({ tStartMs, segs }) => {
    const text = oneLine(segs.map(({ utf8 }) => utf8).join(''), Infinity);
    return text && tStartMs >= startSeconds * 1000
      ? [`${clockOf(Math.floor(tStartMs / 1000))} ${text}`]
      : [];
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
