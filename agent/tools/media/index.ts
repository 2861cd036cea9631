// Tools for images, audio, video and YouTube. Each is offered only where its model or program is
// set up.
import { z } from 'zod';
import { lazy } from '../lazy.js';
import { optionalCount, optionalText } from '../schemas.js';
import { defineTool, type Tool } from '../tool.js';
import { flaggingBlocks, screened } from '../web/answer-keys.js';
import type { MediaReader } from './reader.js';
import type { MediaSettings, Program } from './settings.js';
import type { YouTube } from './youtube.js';

const source = z.string().trim().describe('Path or URL');
const url = z.string().trim();
const question = z.string();
const TIMES = 'e.g. 0:05, 1:30';
/** Models often send a list. */
const joined = (value: unknown): unknown => (Array.isArray(value) ? value.join() : value);

const ImageInput = z.object({
  source,
  question,
  page: optionalCount.describe('Of a PDF'),
  times: z.preprocess(joined, z.string().trim()).optional().describe(`Of a video, ${TIMES}`),
});
export type ImageInput = z.infer<typeof ImageInput>;

const AudioInput = z.object({ source, language: optionalText, start: optionalText });
export type AudioInput = z.infer<typeof AudioInput>;

const TranscriptInput = z.object({
  url,
  language: optionalText,
  start: optionalText,
  offset: optionalCount,
});
export type TranscriptInput = z.infer<typeof TranscriptInput>;

const FrameInput = z.object({
  url,
  times: z.preprocess(joined, z.string()).describe(TIMES),
  question,
});
export type FrameInput = z.infer<typeof FrameInput>;

type Lazy<Value> = () => Promise<Value>;

/** Only those that can work. Call it once a thread: they hold caches and circuit breakers. */
export function mediaTools(settings: MediaSettings, allowHosts: string[]): Tool[] {
  const { visionTiers, canTranscribe, ffmpeg, ytDlp, youtubeLimits } = settings;
  const canSee = visionTiers.length > 0;
  const mediaReader = lazy(
    async () => new (await import('./reader.js')).MediaReader(settings, allowHosts),
  );
  const tools: Tool[] = [];
  if (canSee) tools.push(inspectImage(mediaReader));
  if (canTranscribe) tools.push(transcribeAudio(mediaReader));
  if (ytDlp) {
    const youtube = lazy(
      async () => new (await import('./youtube.js')).YouTube(ytDlp, youtubeLimits),
    );
    tools.push(youtubeTranscript(youtube, canTranscribe ? mediaReader : undefined));
    if (ffmpeg && canSee) tools.push(youtubeFrame(youtube, mediaReader, ffmpeg));
  }
  return tools.map(flaggingBlocks);
}

function inspectImage(mediaReader: Lazy<MediaReader>): Tool {
  return defineTool({
    name: 'inspect_image',
    description: 'Ask a vision model about an image, a PDF page or frames of a video file.',
    effect: 'read',
    input: ImageInput,
    run: async (input, context) => (await mediaReader()).inspect(input, context),
  });
}

function transcribeAudio(mediaReader: Lazy<MediaReader>): Tool {
  return defineTool({
    name: 'transcribe_audio',
    description: 'Transcribe the speech in an audio or video file.',
    effect: 'read',
    input: AudioInput,
    run: async (input, context) => (await mediaReader()).transcribe(input, context),
  });
}

function youtubeTranscript(
  youtube: Lazy<YouTube>,
  mediaReader: Lazy<MediaReader> | undefined,
): Tool {
  return defineTool({
    name: 'youtube_transcript',
    description: "Get a YouTube video's details and timed captions.",
    effect: 'read',
    input: TranscriptInput,
    run: async (input, context) => (await youtube()).transcript(input, context, mediaReader),
  });
}

function youtubeFrame(
  youtube: Lazy<YouTube>,
  mediaReader: Lazy<MediaReader>,
  ffmpeg: Program,
): Tool {
  return defineTool({
    name: 'youtube_frame',
    description: 'Ask a vision model about frames of a YouTube video.',
    effect: 'read',
    input: FrameInput,
    async run(input, context) {
      const frames = await (await youtube()).frames(input, ffmpeg, context);
      return screened(
        input.url,
        await (await mediaReader()).describe(frames, input.question, context),
      );
    },
  });
}
