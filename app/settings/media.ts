import { programOf } from '../../agent/tools/media/find.js';
import { youtubeLimits, type MediaSettings } from '../../agent/tools/media/settings.js';
import { InputError } from '../../protocol/errors.js';
import type { Tier } from '../../protocol/usage.js';
import { configuredTiers, distinctTiers, type Tiers } from './models.js';
import type { UserSettings } from './settings.js';

export const MEDIA_TOOLS = [
  'inspect_image',
  'transcribe_audio',
  'youtube_transcript',
  'youtube_frame',
] as const;
export type MediaTool = (typeof MEDIA_TOOLS)[number];

const VISION_ORDER: Tier[] = ['vision', 'strong', 'agent', 'cheap'];

/** A chat model of theirs cannot transcribe, so the audio tier has to be set. */
const CHAT_ONLY_HOSTS = [
  'api.openai.com',
  'api.anthropic.com',
  'generativelanguage.googleapis.com',
  'api.deepseek.com',
  'api.groq.com',
  'openrouter.ai',
];

export const HOW_TO_GET = {
  ffmpeg: 'Install ffmpeg: `apt install ffmpeg` or `brew install ffmpeg`.',
  pdftoppm: 'Install Poppler: `apt install poppler-utils` or `brew install poppler`.',
  ytDlp: 'Install yt-dlp: `pipx install "yt-dlp[default]"` or `brew install yt-dlp`.',
  vision: 'Set LILITH_MODEL. If that model takes no images, also set models.vision in lilith.yml.',
  audio: 'Name a speech model in lilith.yml, as in `models: { audio: { model: whisper-1 } }`.',
};

export interface Media {
  settings: MediaSettings;
  /** For each tool, how to get what it lacks. Empty if it can be offered. */
  fixes: Record<MediaTool, string[]>;
}

export function resolveMedia(user: UserSettings): Media {
  const { tiers, fault } = tiersIfAny(user);
  const settings: MediaSettings = {
    visionTiers: tiers ? distinctTiers(tiers, VISION_ORDER) : [],
    canTranscribe: tiers !== undefined && mayTranscribe(tiers),
    ffmpeg: programOf('ffmpeg', user.environment),
    pdftoppm: programOf('pdftoppm', user.environment),
    ytDlp: programOf('yt-dlp', user.environment, { YTDLP_NO_PLUGINS: '1' }),
    youtubeLimits: youtubeLimits(),
  };
  const vision = tiers ? [] : [fault ?? HOW_TO_GET.vision];
  const ytDlp = settings.ytDlp ? [] : [HOW_TO_GET.ytDlp];
  const ffmpeg = settings.ffmpeg ? [] : [HOW_TO_GET.ffmpeg];
  const agent = tiers
    ? []
    : [fault ?? 'Set LILITH_MODEL, from which every tier takes its defaults.'];
  return {
    settings,
    fixes: {
      inspect_image: vision,
      transcribe_audio: settings.canTranscribe ? [] : [...agent, HOW_TO_GET.audio],
      youtube_transcript: ytDlp,
      youtube_frame: [...ytDlp, ...ffmpeg, ...vision],
    },
  };
}

/** A mistake in the models' settings must not stop a tool that needs no model. */
function tiersIfAny({ environment, file }: UserSettings): { tiers?: Tiers; fault?: string } {
  try {
    return { tiers: configuredTiers(environment, file) };
  } catch (error) {
    if (error instanceof InputError) return { fault: error.message };
    throw error;
  }
}

/** A server of the user's own may well transcribe under the agent's model name. */
export function mayTranscribe({ agent, audio }: Tiers): boolean {
  const isChatOnly = CHAT_ONLY_HOSTS.includes(new URL(audio.baseUrl).hostname);
  return audio.model !== agent.model || !isChatOnly;
}
