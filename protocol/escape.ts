/** A character as JSON spells it out, such as `\u202e`. One past U+FFFF takes two escapes. */
export function escapeInJson(character: string): string {
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16));
  return units.map((unit) => `\\u${unit.padStart(4, '0')}`).join('');
}
