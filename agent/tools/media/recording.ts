import type { Recording } from '../../model/model.js';
import { formatSize, MEGABYTE } from '../files/sizes.js';
import { ToolError } from '../tool.js';
import { Ffmpeg, needsFfmpeg } from './ffmpeg.js';
import type { Program } from './settings.js';
import { clockOf } from './times.js';

/** OpenAI takes a request of 25 MiB, and most other servers follow it. */
const MAX_UPLOAD_BYTES = 24 * MEGABYTE;
/** As WAV, ten minutes are 19 MB. Some models cut off the transcript of much more. */
const PART_SECONDS = 600;
/** Even at 32 kbit/s, this is less than one part. */
const SHORT_FILE_BYTES = 2 * MEGABYTE;
const HEAD_BYTES = 64;

/** The formats that OpenAI takes, by their first bytes. */
const SIGNATURES: [extension: string, start: RegExp][] = [
  ['mp3', /^(ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/],
  ['wav', /^RIFF.{4}WAVE/s],
  ['flac', /^fLaC/],
  ['ogg', /^OggS/],
  ['m4a', /^.{4}ftypM4A/s],
  ['mp4', /^.{4}ftyp(iso|mp4|dash)/s],
  ['webm', /^.E\xdf\xa3.*webm/s],
];
/** Every server takes these. */
const COMMON = ['mp3', 'wav'];

export interface Part {
  recording: Recording;
  /** Where the next part starts, in seconds, if there may be one. */
  next?: number;
}

/** What is uploaded of an audio or video file. With ffmpeg, a long one is taken in parts. */
export async function partOf(
  bytes: Buffer,
  start: number,
  ffmpeg: Program | undefined,
  signal: AbortSignal,
): Promise<Part> {
  const head = bytes.toString('latin1', 0, HEAD_BYTES);
  const extension = SIGNATURES.find(([, signature]) => signature.test(head))?.[0];

  if (!ffmpeg) {
    if (!extension) throw needsFfmpeg('A file that is not MP3, WAV, FLAC, Ogg, M4A, MP4 or WebM');
    if (start > 0) throw needsFfmpeg('Starting part of the way in');
    if (bytes.length <= MAX_UPLOAD_BYTES) return { recording: { bytes, extension } };
    throw needsFfmpeg(`A file over ${formatSize(MAX_UPLOAD_BYTES)}`);
  }
  const isReady = extension && COMMON.includes(extension) && bytes.length <= SHORT_FILE_BYTES;
  if (isReady && start === 0) return { recording: { bytes, extension } };

  const sound = await new Ffmpeg(ffmpeg, signal).sound(bytes, { start, seconds: PART_SECONDS });
  if (sound.seconds <= 0) throw new ToolError(`There is no sound from ${clockOf(start)} on.`);
  const isFull = Math.ceil(sound.seconds) >= PART_SECONDS;
  return {
    recording: { ...sound, extension: 'wav' },
    next: isFull ? start + PART_SECONDS : undefined,
  };
}
