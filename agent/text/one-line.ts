const MAX_FIELD_CHARS = 600;

/** A page's text must not be able to pose as a further result. */
export function oneLine(text: string, maxChars = MAX_FIELD_CHARS): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > maxChars ? `${line.slice(0, maxChars).toWellFormed()}…` : line;
}
