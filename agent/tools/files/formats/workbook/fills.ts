// SheetJS drops indexed colours, the first theme colour and gradients, so fills are read here.
import type { OfficeFile } from '../office.js';
import { find, findAll, type Element } from '../xml.js';

/** In the order that cells refer to them, which is not the order of the theme's file. */
const THEME_SLOTS = `lt1 dk1 lt2 dk2 accent1 accent2 accent3 accent4 accent5 accent6 hlink folHlink`;

/** Excel's indexed colours, for a workbook with no palette of its own. */
const DEFAULT_PALETTE = `
  000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF
  000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF
  800000 008000 000080 808000 800080 008080 C0C0C0 808080
  9999FF 993366 FFFFCC CCFFFF 660066 FF8080 0066CC CCCCFF
  000080 FF00FF FFFF00 00FFFF 800080 800000 008080 0000FF
  00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF FFCC99
  3366FF 33CCCC 99CC00 FFCC00 FF9900 FF6600 666699 969696
  003366 339966 003300 333300 993300 993366 333399 333333`;

type Colours = (string | undefined)[];

/** Words for each of the workbook's fills, by number; undefined where there is no colour. */
export function fillsOf(file: OfficeFile, styles: Element): (string | undefined)[] {
  const ownPalette = findAll(find(styles, 'indexedColors'), 'rgbColor');
  const palette =
    ownPalette.length > 0
      ? ownPalette.map(({ attributes }) => attributes.rgb)
      : DEFAULT_PALETTE.trim().split(/\s+/);
  const theme = themeOf(file);
  const rgbOf = (colour?: Element): string | undefined => resolve(colour, theme, palette);

  return findAll(find(styles, 'fills'), 'fill').map((fill) => {
    const stops = findAll(fill, 'color').map((stop) => `#${rgbOf(stop) ?? '000000'}`);
    if (stops.length > 0) return `gradient ${stops.join(' to ')}`;
    const pattern = find(fill, 'patternFill')?.attributes.patternType;
    return describeFill(pattern, rgbOf(find(fill, 'fgColor')), rgbOf(find(fill, 'bgColor')));
  });
}

export function describeFill(
  pattern: string | null | undefined,
  foreground: string | undefined,
  background: string | undefined,
): string | undefined {
  if (!pattern || pattern === 'none') return undefined;
  if (pattern === 'solid') return foreground && `#${foreground}`;
  return `#${foreground ?? '000000'} ${pattern} on #${background ?? 'FFFFFF'}`;
}

function themeOf(file: OfficeFile): Colours {
  const [path = ''] = file.pathsLike(/^xl\/theme\/[^/]+\.xml$/);
  const scheme = find(file.xml(path), 'clrScheme');
  return THEME_SLOTS.split(' ').map((slot) => {
    const attributes = find(scheme, slot)?.children[0]?.attributes;
    return attributes?.lastClr ?? attributes?.val;
  });
}

function resolve(
  colour: Element | undefined,
  theme: Colours,
  palette: Colours,
): string | undefined {
  const { rgb, theme: slot, indexed, tint } = colour?.attributes ?? {};
  const argb = rgb ?? theme[Number(slot)] ?? palette[Number(indexed)];
  const base = argb?.slice(-6).toUpperCase();
  return base && Number(tint) ? tinted(base, Number(tint)) : base;
}

/** Moves the lightness towards black (-1) or white (1), keeping hue and saturation. */
function tinted(rgb: string, tint: number): string {
  const channels = [...Buffer.from(rgb, 'hex')].map((channel) => channel / 255);
  const before = (Math.max(...channels) + Math.min(...channels)) / 2;
  const after = before + tint * (tint < 0 ? before : 1 - before);
  const spread = (lightness: number): number => 1 - Math.abs(2 * lightness - 1);
  const scale = spread(before) === 0 ? 0 : spread(after) / spread(before);
  const bytes = channels.map((channel) => Math.round((after + (channel - before) * scale) * 255));
  return Buffer.from(bytes).toString('hex').toUpperCase();
}
