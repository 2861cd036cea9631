const MONTH = String.raw`(?<month>[a-z]{3,9})\.?,?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?,?`;
const YEAR = String.raw`(?<year>\d{4})`;
const TIME = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?`;
const ZONE = String.raw`(?:Z|UTC|GMT|(?<offset>[+-]\d\d:?\d\d))`;

/** None has the day and the month as numbers before the year, since their order is not known. */
const SPELLINGS = [
  String.raw`${YEAR}(?:[-/.](?<month>\d\d?)(?:[-/.]${DAY}(?:[T ]${TIME} ?${ZONE}?)?)?)?`,
  String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)?(?:(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d)?)?`,
  String.raw`(?:${DAY} (?:of )?)?${MONTH} ${YEAR}`,
  String.raw`${MONTH} ${DAY} ${YEAR}`,
  String.raw`${YEAR} ?年(?: ?(?<month>\d\d?) ?月(?: ?${DAY} ?[日号])?)?`,
].map((spelling) => new RegExp(`^${spelling}$`, 'i'));

const MONTH_NAMES = [
  ...['january', 'february', 'march', 'april', 'may', 'june'],
  ...['july', 'august', 'september', 'october', 'november', 'december'],
];

interface WrittenDate {
  /** From the year to the second, as far as they are given. Empty if it is not a date. */
  parts: number[];
  /** Ahead of UTC. */
  offsetMinutes: number;
}

export function readDate(text: string): WrittenDate {
  const match = SPELLINGS.map((spelling) => spelling.exec(text.trim())).find(Boolean);
  const { year, month, day, hour, minute, second, offset = '+0000' } = match?.groups ?? {};
  const parts = [year, month && monthOf(month), day, hour, minute, second];
  const minutes = Number(offset.slice(1, 3)) * 60 + Number(offset.slice(-2));
  return {
    parts: parts.filter((part) => part !== undefined).map(Number),
    offsetMinutes: offset.startsWith('-') ? -minutes : minutes,
  };
}

/** 0 for a word that is no month. */
function monthOf(text: string): number {
  return Number(text) || MONTH_NAMES.findIndex((name) => name.startsWith(text.toLowerCase())) + 1;
}
