import { z } from 'zod';
import { optionalCount, optionalText } from '../schemas.js';
import { ToolError } from '../tool.js';

const REF = /^(?:\[?ref=)?((?:f\d+)?e\d+|)\]?$/;

const Ref = z
  .string()
  .trim()
  .refine((ref) => REF.test(ref), 'Expected a ref from the page, such as e12')
  .transform((ref) => ref.replace(REF, '$1'));

const INPUTS = ['click', 'type', 'choose', 'press'] as const;

export const Request = z.object({
  action: z.enum(['open', 'read', ...INPUTS, 'scroll', 'back', 'screenshot', 'close']),
  url: optionalText,
  ref: Ref.optional().describe('From the page, e.g. e12'),
  text: z.string().optional().describe('To type or choose, or to click if no ref'),
  fields: z
    .array(z.object({ ref: Ref, text: z.coerce.string() }))
    .optional()
    .describe('To type or choose several'),
  submit: z.boolean().optional().describe('Then send the form'),
  key: optionalText.describe('e.g. Enter'),
  direction: z.enum(['down', 'up', 'bottom', 'top']).optional(),
  find: optionalText.describe('Show only the parts with this text'),
  offset: optionalCount,
  max_chars: optionalCount,
  path: optionalText.describe('Of the .png screenshot'),
  question: optionalText.describe('About the screenshot'),
});
export type Request = z.infer<typeof Request>;

/** Whether it gives the page input, which may change something on the site. */
export function actsOnPage({ action }: Request): boolean {
  return (INPUTS as readonly string[]).includes(action);
}

/** What `type` and `choose` set, in order. An empty text clears a field. */
export function fieldsOf({ ref, text, fields = [] }: Request): { ref: string; text: string }[] {
  const isAnother = ref && text !== undefined && !fields.some((field) => field.ref === ref);
  return isAnother ? [...fields, { ref, text }] : fields;
}

export function requireArguments(request: Request): void {
  const { action, url, ref, text, key } = request;
  const demand = (names: string): never => {
    throw new ToolError(`To ${action}, give ${names}.`);
  };
  if (action === 'open' && !url) demand('url');
  if (action === 'click' && !ref && !text?.trim()) demand('ref or text');
  if (action === 'press' && !key) demand('key');
  if ((action === 'type' || action === 'choose') && fieldsOf(request).length === 0) {
    demand('ref and text, or fields');
  }
}
