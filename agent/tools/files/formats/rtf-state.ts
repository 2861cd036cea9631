// The formatting in force at a place in an RTF file.
import type { Style } from '../../../text/notation.js';
import { BODY_OUTLINE_LEVEL, MIN_SHIFT_HALF_POINTS } from './docx-styles.js';
import type { Control } from './rtf-syntax.js';

/** What a group inherits, and gives back when it ends. */
export interface State {
  style: Style;
  font?: number;
  /** How many characters after `\uN` repeat it for older readers. */
  fallbackLength: number;
  paragraph: { heading?: number; level?: number; tableDepth?: number; isListed?: boolean };
}

export function applyFormat({ word, value }: Control, state: State): void {
  const { style, paragraph: layout } = state;
  const isOn = value !== 0;
  switch (word) {
    case 'plain':
      Object.assign(state, { style: { link: style.link }, font: undefined });
      break;
    case 'pard':
      state.paragraph = {};
      break;
    case 'f':
      state.font = value;
      break;
    case 'uc':
      state.fallbackLength = Math.max(value ?? 1, 0);
      break;
    case 'super':
    case 'sub':
      style.script = isOn ? word : undefined;
      break;
    case 'nosupersub':
      style.script = undefined;
      break;
    case 'up':
    case 'dn':
      if ((value ?? Infinity) >= MIN_SHIFT_HALF_POINTS) {
        style.script = word === 'up' ? 'super' : 'sub';
      } else if (!isOn) style.script = undefined;
      break;
    case 'strike':
    case 'striked':
      style.isStruck = isOn;
      break;
    case 'v':
      style.isHidden = isOn;
      break;
    case 'deleted':
      style.change = isOn ? 'deleted' : undefined;
      break;
    case 'revised':
      style.change = isOn ? (style.change ?? 'inserted') : undefined;
      break;
    case 'outlinelevel':
      if (value !== undefined && value < BODY_OUTLINE_LEVEL) layout.heading = value + 1;
      break;
    case 'ls':
      layout.isListed = isOn;
      break;
    case 'ilvl':
      layout.level = value;
      break;
    case 'intbl':
      layout.tableDepth ||= 1;
      break;
    case 'itap':
      layout.tableDepth = value;
  }
}
