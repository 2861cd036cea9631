// Icons, drawings, images and embedded media: their meaning where the page gives it, or their name.
import { named, type Element } from './dom.js';
import { generatedText } from './styles.js';

const MIN_PICTURE_PIXELS = 100;
const MAX_TRACKER_PIXELS = 2;
const DECORATION = /spacer|pixel|blank|transparent|avatar|logo|icon|button|badge|loading/i;
const ICON = /icon|\b(fa[srb]?|bi|star|tick|check|cross|yes|flag|rating)\b/i;
const TICK_FILE = /^(tick|check|cross|yes|no)\b/;
const LIGATURE_FONT = /\bmaterial-(icons|symbols)/;
const ICON_NAME = /(?:^|[ #])(?:fa|bi|glyphicon|icon|mdi|lucide|octicon|ti|la|ion|ri)-+([\w-]+)/g;
const ICON_OPTION = /^(solid|regular|light|fw|lg|sm|xs|\dx)$/;
const SIGNS: [RegExp, string][] = [
  [
    /(^|[\W_])(times|xmark|cross|x|cancel|close|unchecked|no)([ _.#]|$|-(circle|lg|mark|square))/,
    '✗',
  ],
  [/(^|[\W_])(check|checkmark|tick|ok|done|yes)([\W_\d]|$)/, '✓'],
  [/\bstar[-_ ]half|\bhalf[-_ ]star/, '⯪'],
  [/\bstar[-_ ](o|empty|outline|border|off)\b|\b(far|fa-regular) fa-star\b|\bbi-star( |$)/, '☆'],
  [/\bstar\b/, '★'],
];
const FILE =
  /\/([^/?#]+\.(pdf|[ct]sv|json|txt|zip|t?gz|(doc|xls|ppt)x?|od[tsp]|epub|mp[34]|wav))(\?|#|$)/i;
const LEADS_ON = /\b(next|prev(ious)?|download)\b/i;
const MEDIA: Record<string, string> = {
  iframe: 'Embedded page',
  frame: 'Frame',
  embed: 'Embedded file',
  object: 'Embedded file',
  video: 'Video',
  audio: 'Audio',
};

/** Where a picture stands. In a control it is decoration, and alone in a cell it is a value. */
export type Place = 'text' | 'control' | 'cell';
export type Resolve = (address: string | undefined) => string | undefined;

export function pictureToText(
  element: Element,
  place: Place,
  resolve: Resolve,
): string | undefined {
  const { name } = element;
  if (name === 'img') return imageToText(element, place, resolve);
  if (name === 'svg') return drawingToText(element, place);
  if (name === 'canvas') return noted('Drawing', labelOf(element) || element.text);
  if (Object.hasOwn(MEDIA, name)) return mediaToText(element, resolve);
  if (name !== 'i' && name !== 'span') return undefined;

  if (element.children.length > 0 && LIGATURE_FONT.test(element.label)) {
    return iconToText(element, place, `icon-${element.text}`);
  }
  if (element.get('role') === 'img' && labelOf(element)) {
    return ` ${element.text} ${iconToText(element, place)}`;
  }
  const isEmpty = element.children.every((child) => typeof child === 'string' && !child.trim());
  // Other empty elements carry data for programs in their titles.
  const isIcon =
    name === 'i' ||
    place === 'cell' ||
    ICON.test(element.label) ||
    element.style ||
    element.has('aria-label');
  return isEmpty && isIcon ? iconToText(element, place) || undefined : undefined;
}

/** A cell with no text may still say something by its class, its title or its colour. */
export function emptyCellToText(cell: Element): string {
  const colour = cell.get('bgcolor') ?? /background(?:-color)?:([#\w(),.]+)/.exec(cell.style)?.[1];
  return labelOf(cell) || signOf(cell, cell.label) || (colour ? `[colour: ${colour}]` : '');
}

/** A link that is only an icon is decoration, unless it leads to a file or to more results. */
export function emptyLinkToText(link: Element): string {
  const href = link.get('href') ?? '#';
  const file = FILE.exec(href)?.[1];
  const label = labelOf(link) || LEADS_ON.exec(link.get('rel') ?? '')?.[0];
  return href !== '#' && (file || LEADS_ON.test(label ?? '')) ? (label ?? file ?? '') : '';
}

/** A tick or a cross that a style sheet puts before an item of a list. */
export function tickOf(item: Element): string {
  return /[✓✔✗✘✕✖×☑☒☐✅❌]/u.exec(generatedText(item))?.[0] ?? '';
}

function labelOf(element: Element): string {
  return (element.get('aria-label') ?? element.get('title') ?? '').trim();
}

function noted(kind: string, detail: string): string {
  return detail ? ` [${kind}: ${detail}] ` : ` [${kind}] `;
}

function signOf(element: Element, names: string): string {
  // An icon font's characters are private, and mean nothing without the font.
  const generated = generatedText(element);
  if (/^[\p{S}\p{L}\d]/u.test(generated)) return generated;
  const words = names.toLowerCase();
  return SIGNS.find(([pattern]) => pattern.test(words))?.[1] ?? '';
}

function iconToText(icon: Element, place: Place, names = icon.label, title = ''): string {
  if (place === 'control') return '';
  const label = labelOf(icon) || title;
  if (label) return ` ${label} `;
  const sign = names && signOf(icon, names);
  if (sign) return /[★☆⯪]/.test(sign) ? starOf(icon, sign) : ` ${sign} `;
  if (place !== 'cell') return '';
  const known = [...names.matchAll(ICON_NAME)].find(([, name = '']) => !ICON_OPTION.test(name));
  const name = known?.[1] ?? names.trim();
  return name || icon.name === 'svg' ? noted('icon', name) : '';
}

/** Ratings often draw five stars, and tell the earned ones only by a class. */
function starOf({ label }: Element, sign: string): string {
  if (/\b(empty|inactive|off|muted|gr[ae]y)\b/.test(label)) return '☆';
  const state = /\b(checked|filled|active|on)\b/.exec(label)?.[0];
  return state ? `${sign}(${state})` : sign;
}

function drawingToText(svg: Element, place: Place): string {
  const isLibrary = svg.find(named('symbol')) && !svg.find(named('use'));
  if (svg.isHidden || isLibrary) return '';
  const title = svg.elements.find(named('title'))?.text ?? '';
  const texts = svg.findAll(named('text', 'desc', 'foreignObject')).map(({ text }) => text);
  if (place !== 'control' && (svg.find(named('text')) || sizeOf(svg) >= MIN_PICTURE_PIXELS)) {
    return noted('Drawing', [labelOf(svg) || title, ...texts].filter(Boolean).join('; '));
  }
  const names = `${svg.label} ${svg.find(named('use'))?.get('href') ?? ''}`;
  return iconToText(svg, place, `${names} ${svg.get('data-icon') ?? ''}`, title);
}

/** NaN where the page does not say. */
function sizeOf(element: Element): number {
  const sizes = ['width', 'height'].map((side) => Number(element.get(side) || NaN));
  const given = sizes.filter((size) => size >= 0);
  return given.length > 0 ? Math.min(...given) : NaN;
}

function imageToText(image: Element, place: Place, resolve: Resolve): string {
  const size = sizeOf(image);
  const description = image.get('alt')?.trim() || labelOf(image);
  if (image.isHidden || (size <= MAX_TRACKER_PIXELS && !description)) return '';
  const source = resolve(image.get('data-src') ?? image.get('data-lazy-src') ?? image.get('src'));
  if (description) return source ? `![${description}](${source})` : ` ${description} `;

  const file = /([^/?]*)(\?|$)/.exec(source?.slice(source.lastIndexOf('/')) ?? '')?.[1] ?? '';
  const isShown =
    place === 'cell' ||
    size >= MIN_PICTURE_PIXELS ||
    image.parent?.name === 'figure' ||
    (place === 'text' && Number.isNaN(size) && !image.has('alt') && !DECORATION.test(file));
  if (!isShown) return place === 'text' && TICK_FILE.test(file) ? noted('icon', file) : '';
  return source ? `![Image: ${file}](${source})` : noted('Image', '');
}

function mediaToText(media: Element, resolve: Resolve): string {
  if (media.isHidden || sizeOf(media) <= MAX_TRACKER_PIXELS) return '';
  const address = media.get('data-src') ?? media.get('src') ?? media.get('data');
  const source = resolve(address ?? media.find(named('source'))?.get('src'));
  const text = [MEDIA[media.name], labelOf(media)].filter(Boolean).join(': ');
  if (source) return ` [${text}](${source}) `;
  return media.has('srcdoc') || media.name !== 'iframe' ? ` [${text}] ` : '';
}
