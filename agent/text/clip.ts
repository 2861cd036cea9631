/** Keeps the start of a long text, and says how much is missing. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars).toWellFormed()}… [${text.length - maxChars} more characters]`;
}

/** Keeps `chars` characters at each end. A cut may part a surrogate pair, which providers refuse. */
export function withoutMiddle(text: string, chars: number, gap: string): string {
  return `${text.slice(0, chars)}${gap}${text.slice(-chars)}`.toWellFormed();
}

const MAX_NAMES_SHOWN = 30;

/** Such as "a, b and 3 more". */
export function someOf(names: string[], most = MAX_NAMES_SHOWN): string {
  if (names.length === 0) return 'nothing';
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** Takes items in order while there is room. One that is too large is passed over. */
export function thatFit<Item>(items: Item[], room: number, sizeOf: (item: Item) => number): Item[] {
  let left = room;
  return items.filter((item) => {
    const size = sizeOf(item);
    if (size > left) return false;
    left -= size;
    return true;
  });
}
