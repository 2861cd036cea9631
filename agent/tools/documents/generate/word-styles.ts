import type { INumberingOptions, IStylesOptions } from 'docx';

// Word measures lengths in twentieths of a point, and letters in half points.
export const INDENT = 420;
/** A4, less its margins. */
export const TEXT_WIDTH = 9026;
export const LIST_LEVELS = 9;
export const SHADE = { type: 'clear', fill: 'F3F4F6' } as const;
export const RULE = { style: 'single', size: 6, color: 'C9CED6' } as const;
export const CODE_FONT = { ascii: 'Consolas', hAnsi: 'Consolas' };

const BULLETS = ['•', '◦', '▪'];

function heading(size: number, outlineLevel: number): object {
  const paragraph = { keepNext: true, outlineLevel, spacing: { before: 280, after: 120 } };
  return { run: { size, bold: true }, paragraph };
}

export const STYLES: IStylesOptions = {
  default: {
    document: {
      run: { size: 22, font: { ascii: 'Arial', hAnsi: 'Arial', eastAsia: 'Microsoft YaHei' } },
      paragraph: { spacing: { after: 140 } },
    },
    heading1: heading(40, 0),
    heading2: heading(32, 1),
    heading3: heading(26, 2),
    heading4: heading(24, 3),
    heading5: heading(22, 4),
    heading6: heading(22, 5),
  },
  paragraphStyles: [
    { id: 'Normal', name: 'Normal' },
    { id: 'Code', name: 'Code', run: { font: CODE_FONT, size: 19 } },
    { id: 'Quote', name: 'Quote', run: { color: '555555' } },
    { id: 'Cell', name: 'Cell', paragraph: { spacing: { before: 60, after: 60 } } },
  ],
};

export type Numbering = INumberingOptions['config'][number];

/** A list with no `start` has bullets. */
export function numberingOf(reference: string, start: number | undefined): Numbering {
  const levels = Array.from({ length: LIST_LEVELS }, (_, level) => ({
    level,
    ...(start === undefined
      ? { format: 'bullet' as const, text: BULLETS[level % BULLETS.length] }
      : { format: 'decimal' as const, text: `%${level + 1}.`, start }),
    style: { paragraph: { indent: { left: INDENT * (level + 1), hanging: INDENT } } },
  }));
  return { reference, levels };
}
