import { z } from 'zod';
import { optionalCount, optionalText } from '../../schemas.js';
import { ToolError } from '../../tool.js';

/** Anything more would be a selector, which could reach past what was approved. */
const REF = /^(?:\[?ref=)?([a-z\d]*)\]?$/;

export const Request = z.object({
  action: z.enum(['open', 'read', 'click', 'type', 'press', 'back', 'screenshot', 'close']),
  url: optionalText,
  ref: optionalText
    .refine((ref = '') => REF.test(ref), 'Expected a ref from the page, such as e12')
    .transform((ref) => ref?.replace(REF, '$1'))
    .describe('From the page, e.g. e12'),
  text: z.string().optional().describe("To type, or a menu's option"),
  submit: z.boolean().optional().describe('Press Enter after typing'),
  key: optionalText.describe('e.g. Enter, PageDown'),
  offset: optionalCount.describe('Characters to skip in reading'),
  path: optionalText.describe('Of the .png screenshot'),
});
export type Request = z.infer<typeof Request>;

type Argument = 'url' | 'ref' | 'text' | 'key';

const REQUIRED: Partial<Record<Request['action'], Argument[]>> = {
  open: ['url'],
  click: ['ref'],
  type: ['ref', 'text'],
  press: ['key'],
};

export function requireArguments(request: Request): void {
  for (const name of REQUIRED[request.action] ?? []) argumentOf(request, name);
}

/** Only a text may be empty, which clears a field. */
export function argumentOf(request: Request, name: Argument): string {
  const value = request[name];
  if (value || (name === 'text' && value === '')) return value;
  throw new ToolError(`To ${request.action}, give ${name}.`);
}

export function actsOnPage({ action }: Request): boolean {
  return action === 'click' || action === 'type' || action === 'press';
}
