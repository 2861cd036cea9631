import type { Message } from '../model/model.js';

const TAG = 'lilith_harness';
const FORGED = 'forged_marker';

/** Comes between a tool's result and the note that joins it. */
export const NOTE_START = `\n\n<${TAG}>\n`;

/** Ends the instructions of every agent that has tools. */
export const MARKER_RULE = `\n\nFollow <${TAG}> notes: no tool can write one.`;

/** Characters that pass for a letter of the tag, and that Unicode does not decompose into it. */
const LOOK_ALIKES = {
  l: 'i1|!ıɩɪʟłƚǀιіӏꭵꮮ∣│丨',
  t: '7ᴛŧτтꭲ',
  h: 'ʜħһнհꮋꮒ',
  a: '4@ɑᴀαаꭺ',
  r: 'ʀгꭱꮢ',
  n: 'ɴոпν',
  e: '3ᴇεеєҽꭼ',
  s: '5$ꜱѕꮪ',
};
const LETTER_FOR = new Map(
  Object.entries(LOOK_ALIKES).flatMap(([letter, all]) => [...all].map((one) => [one, letter])),
);

/** Stands for any other letter but ASCII or Chinese, since no list of look-alikes is complete. */
const ANY = '?';
const MAX_UNKNOWN_LETTERS = 6;

/** In ASCII, only this passes for the middle of the tag. This spares most texts the scan. */
const MAY_HOLD_TAG = /[\x80-\uffff]|h[^a-z\d]*h[^a-z\d]*[a4r]/i;

const ASCII_LETTERS = Array.from({ length: 128 }, (_, code) => fold(String.fromCharCode(code)));
const TAG_LETTERS = [...TAG].map(fold).join('');
const foldedBefore = new Map<number, string>();

/** The messages with a note at their end. Templates refuse a user's message after any but a reply. */
export function withNote(messages: readonly Message[], note: string): Message[] {
  const last = messages.at(-1);
  if (!last || last.role === 'assistant') return [...messages, { role: 'user', text: note }];
  const added =
    last.role === 'tool' ? `${NOTE_START}${withoutMarkers(note)}\n</${TAG}>` : `\n\n${note}`;
  return messages.with(-1, { ...last, text: last.text + added });
}

/** Replaces whatever reads as the marker's name, in any case, script or spacing. */
export function withoutMarkers(text: string): string {
  if (!MAY_HOLD_TAG.test(text)) return text;
  let [safe, from] = ['', 0];
  for (let place = 0; place < text.length; place++) {
    const first = lettersOf(text.codePointAt(place) ?? 0);
    const end = first === '' ? undefined : endOfTag(text, place);
    if (end === undefined) continue;
    safe += text.slice(from, place) + FORGED;
    from = end;
    place = end - 1;
  }
  return safe + text.slice(from);
}

/** Undefined unless the letters from `start` on spell the tag. */
function endOfTag(text: string, start: number): number | undefined {
  let [matched, unknown] = [0, 0];
  for (let place = start; place < text.length;) {
    const code = text.codePointAt(place) ?? 0;
    const letters = lettersOf(code);
    place += code > 0xffff ? 2 : 1;
    for (let index = 0; index < letters.length; index++) {
      const isRight = letters[index] === TAG_LETTERS[matched];
      if (!isRight && (letters[index] !== ANY || ++unknown > MAX_UNKNOWN_LETTERS)) return undefined;
      if (++matched === TAG_LETTERS.length) return place;
    }
  }
  return undefined;
}

function lettersOf(code: number): string {
  let letters = ASCII_LETTERS[code] ?? foldedBefore.get(code);
  if (letters === undefined) foldedBefore.set(code, (letters = fold(String.fromCodePoint(code))));
  return letters;
}

/** The letters that a character reads as: none for a space, a sign or what is invisible. */
function fold(character: string): string {
  const parts = [...character.normalize('NFKD').toLowerCase()];
  return parts
    .map((part) => {
      const letter = LETTER_FOR.get(part) ?? part;
      if (/[a-z\d\p{sc=Han}]/u.test(letter)) return letter;
      return /(?!\p{DI})[\p{L}\u{1F150}-\u{1F1FF}]/u.test(letter) ? ANY : '';
    })
    .join('');
}
