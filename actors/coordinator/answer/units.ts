import type { Asked } from './asked.js';

/** The ways to write each unit, as space-separated patterns. `_` stands for a space. */
const UNITS = [
  String.raw`dollars? usd \$ us\$`,
  'euros? eur €',
  'pounds? gbp sterling lbs? £',
  'yen yuan jpy cny ¥',
  '(?:swiss_)?francs? chf',
  'pence p',
  'cents? ¢',
  'rupees? inr ₹ rs',
  'percent(?:age)? per_cent percentage_points? % pp',
  '(?:degrees?_)?(?:celsius|centigrade) °_?c ℃ c degrees?(?:_c)? °',
  '(?:degrees?_)?fahrenheit °_?f ℉ f degrees?(?:_f)? °',
  'kelvins? k',
  'degrees? ° deg',
  'kilomet(?:re|er)s? km kms',
  'met(?:re|er)s? m',
  'centimet(?:re|er)s? cm',
  'millimet(?:re|er)s? mm',
  'nanomet(?:re|er)s? nm',
  'angstroms? å',
  'miles? mi',
  'feet foot ft',
  'inch(?:es)? in',
  'yards? yds?',
  String.raw`square_met(?:re|er)s? m\^?2 m² sq\.?_?m`,
  String.raw`square_kilomet(?:re|er)s? km\^?2 km² sq\.?_?km`,
  String.raw`square_f(?:ee|oo)t ft\^?2 ft² sq\.?_?ft`,
  String.raw`square_miles? mi\^?2 mi² sq\.?_?mi`,
  String.raw`cubic_met(?:re|er)s? m\^?3 m³`,
  'hectares? ha',
  'lit(?:re|er)s? l',
  'millilit(?:re|er)s? ml',
  'kilograms? kilos? kgs?',
  'grams? g',
  'milligrams? mg',
  'ounces? oz',
  'tonnes? tons? t',
  'years? yrs? years?_old age',
  'hours? h hrs?',
  'minutes? mins?',
  'seconds? s secs?',
  'milliseconds? ms',
  'kilomet(?:re|er)s_(?:per|an)_hour km/h kph',
  'miles_(?:per|an)_hour mph',
  'met(?:re|er)s_per_second m/s',
  'knots? kn kts?',
  'watts? w',
  'kilowatts? kw',
  'megawatts? mw',
  'kilowatt[-_]hours? kwh',
  'volts? v',
  'joules? j',
  'hertz hz',
  'kilobytes? kb',
  'megabytes? mb',
  'gigabytes? gb',
];

const SPELLINGS = UNITS.map((unit) => {
  const choices = unit.split(' ').join('|').replaceAll('_', ' ');
  return new RegExp(`^(?:${choices})$`);
});

/** Looks ahead at the words that may name a unit, as in "in square metres". */
const UNIT_REQUEST =
  /\b(?:in|how many|as an?|what|nearest|(?:number|thousands|[a-z]{1,2}illions) of) (?:us |whole )?(?=([^,;:?!()]{1,40}))/g;
const MAX_UNIT_WORDS = 3;

/** Whether the question asks for its answer in this unit, so that the unit adds nothing. */
export function isAskedUnit(unit: string, asked: Asked): boolean {
  const written = withoutDot(unit.toLowerCase());
  if (/^years?(?: old)?$/.test(written) && asked.text.includes('how old')) return true;
  const spellings = SPELLINGS.filter((spelling) => spelling.test(written));
  const isSame = (name: string): boolean =>
    name.normalize('NFKC') === written.normalize('NFKC') ||
    spellings.some((spelling) => spelling.test(name));

  for (const [, request = ''] of asked.text.matchAll(UNIT_REQUEST)) {
    const words = request.split(' ', MAX_UNIT_WORDS);
    const names = words.map((_, last) => withoutDot(words.slice(0, last + 1).join(' ')));
    if (names.some(isSame)) return true;
  }
  return false;
}

export function isKnownUnit(unit: string): boolean {
  return SPELLINGS.some((spelling) => spelling.test(unit.toLowerCase()));
}

function withoutDot(text: string): string {
  return text.replace(/\.$/, '');
}
