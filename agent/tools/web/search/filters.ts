import { dayOf, rangeOf } from '../../dates.js';
import { ToolError } from '../../tool.js';
import { parseModelUrl } from '../net/guard.js';

const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];
const LANGUAGE_CODE = /^[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2})?$/i;

/** As the model wrote them. */
export type WrittenFilters = Partial<
  Record<'from' | 'to' | 'site' | 'language' | 'country', string>
>;

export interface Filters {
  /** Days, as 2021-06-30. Both are included. */
  from?: string;
  to?: string;
  /** A host, and perhaps the start of a path. */
  site?: string;
  language?: Intl.Locale;
  /** Two capitals, as in ISO 3166. */
  country?: string;
}

export function readFilters({ from, to, site, language, country }: WrittenFilters): Filters {
  const { first, last } = rangeOf(from, to);
  return {
    from: first && dayOf(first),
    to: last && dayOf(last),
    site: site ? siteOf(site) : undefined,
    language: language ? languageOf(language) : undefined,
    country: country ? countryOf(country) : undefined,
  };
}

export function nameOf(type: 'language' | 'region', code: string): string | undefined {
  return new Intl.DisplayNames('en', { type, fallback: 'none' }).of(code);
}

function siteOf(written: string): string {
  const site = written.replace(/^site:\s*/i, '').replace(/^\*?\./, '');
  if (/[\s,]/.test(site)) throw new ToolError('Give one site, such as example.org.');
  const { hostname, pathname } = parseModelUrl(site);
  return hostname + pathname.replace(/\/$/, '');
}

function languageOf(written: string): Intl.Locale {
  const tag = written.replaceAll('_', '-');
  const isKnown = LANGUAGE_CODE.test(tag) && nameOf('language', new Intl.Locale(tag).language);
  const code = isKnown ? tag : codeNamed('language', written);
  if (code) return new Intl.Locale(code);
  throw new ToolError(`"${written}" is not a language code. Use one such as en, de or zh.`);
}

function countryOf(written: string): string {
  const isKnown = /^[a-z]{2}$/i.test(written) && nameOf('region', written.toUpperCase());
  const code = isKnown ? written : codeNamed('region', written);
  // A locale replaces UK with GB, and other old codes likewise.
  const region = code && new Intl.Locale(`en-${code}`).region;
  if (region) return region;
  throw new ToolError(`"${written}" is not a country code. Use one such as US, DE or CN.`);
}

function codeNamed(type: 'language' | 'region', name: string): string | undefined {
  const names = new Intl.DisplayNames('en', { type, fallback: 'none' });
  return LETTERS.flatMap((first) => LETTERS.map((second) => first + second)).find(
    (code) => names.of(code.toUpperCase())?.toLowerCase() === name.toLowerCase(),
  );
}
