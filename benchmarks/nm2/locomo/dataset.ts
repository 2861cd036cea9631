import { z } from 'zod';
import { findPeriod } from '../../../actors/memory/language/dates.js';
import { InputError } from '../../../protocol/errors.js';
import { check, readData } from '../prompt/files.js';

export interface Turn {
  id: string;
  speaker: string;
  /** With the caption of its photo, if it has one. */
  text: string;
}

export interface Session {
  /** ISO 8601. The file names no time zone, so its times are read as UTC. */
  time: string;
  turns: Turn[];
}

export interface Question {
  text: string;
  category: number;
  /** Ids of turns that exist, each once. It may be empty. */
  evidence: string[];
}

export interface Conversation {
  name: string;
  sessions: Session[];
  questions: Question[];
}

const TURN_ID = /D:?(\d+):(\d+)/g;
const SESSION_KEY = /^session_(\d+)$/;

const Turns = z.array(
  z.object({
    speaker: z.string().min(1),
    dia_id: z.string().regex(/^D:?\d+:\d+$/, 'expected an id such as D1:3'),
    text: z.string(),
    blip_caption: z.string().nullish(),
  }),
);

const Samples = z
  .array(
    z.object({
      sample_id: z.string().optional(),
      conversation: z.record(z.string(), z.unknown()),
      qa: z.array(
        z.object({
          question: z.string().min(1),
          evidence: z.array(z.string()).default([]),
          category: z.coerce.number().pipe(z.int().min(1).max(5)),
        }),
      ),
    }),
  )
  .min(1, 'expected at least one conversation');
type Sample = z.infer<typeof Samples>[number];

const CLOCK = /(?<!\d)([01]?\d|2[0-3]):([0-5]\d)(?::\d\d)? ?([ap]m)?/i;
const MILLISECONDS_A_MINUTE = 60_000;
const MINUTES_A_DAY = 1_440;
const ZonedTime = z.iso.datetime({ offset: true });

function turnIdsIn(text: string): string[] {
  return [...text.matchAll(TURN_ID)].map(
    ([, session, turn]) => `D${Number(session)}:${Number(turn)}`,
  );
}

function sessionOf({ conversation }: Sample, key: string, place: string): Session {
  const turns = check(Turns, conversation[key], `${place}.${key}`).map((turn) => ({
    id: turnIdsIn(turn.dia_id).join(),
    speaker: turn.speaker,
    text: turn.blip_caption ? `${turn.text} ${turn.blip_caption}` : turn.text,
  }));
  if (turns.length === 0) return { time: '', turns };

  const written = check(z.string(), conversation[`${key}_date_time`], `${place}.${key}_date_time`);
  const time = parseSessionTime(written);
  if (time) return { time, turns };
  throw new InputError(
    `${place}.${key}_date_time: expected a time such as "1:56 pm on 8 May, 2023", not "${written}"`,
  );
}

function conversationOf(sample: Sample, index: number): Conversation {
  const place = `[${index}].conversation`;
  const numberOf = (key: string): number => Number(SESSION_KEY.exec(key)?.[1]);
  const sessions = Object.keys(sample.conversation)
    .filter((key) => SESSION_KEY.test(key))
    .sort((a, b) => numberOf(a) - numberOf(b))
    .map((key) => sessionOf(sample, key, place))
    .filter((session) => session.turns.length > 0);
  if (sessions.length === 0) throw new InputError(`${place}: expected turns under "session_1"`);

  const ids = new Set<string>();
  for (const { id } of sessions.flatMap((session) => session.turns)) {
    if (ids.has(id)) throw new InputError(`${place}: two turns have the id ${id}`);
    ids.add(id);
  }
  const questions = sample.qa.map(({ question, category, evidence }) => ({
    text: question,
    category,
    evidence: [...new Set(evidence.flatMap(turnIdsIn))].filter((id) => ids.has(id)),
  }));
  return { name: sample.sample_id ?? `conversation ${index + 1}`, sessions, questions };
}

/** Reads a file in the layout of LoCoMo's `locomo10.json`. */
export function readLocomo(path: string): Promise<Conversation[]> {
  return readData(path, 'a LoCoMo file', (text) =>
    check(Samples, JSON.parse(text), '').map(conversationOf),
  );
}

function minutesOf(written: string): number {
  const [, hour = '0', minute = '0', half] = CLOCK.exec(written) ?? [];
  const afternoon = half?.toLowerCase() === 'pm' ? 12 : 0;
  return 60 * (half ? (Number(hour) % 12) + afternoon : Number(hour)) + Number(minute);
}

/** "1:56 pm on 8 May, 2023", or another spelling that names one day, as an ISO time. */
function parseSessionTime(written: string): string | undefined {
  if (ZonedTime.safeParse(written).success) return new Date(written).toISOString();
  const text = written.replace(/\s+/g, ' ');
  const period = findPeriod(text)?.period;
  if (!period || period.first !== period.last) return undefined;
  const minutes = period.first * MINUTES_A_DAY + minutesOf(text);
  return new Date(minutes * MILLISECONDS_A_MINUTE).toISOString();
}
