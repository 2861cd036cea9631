export const LIST_SUBJECT = 'skill.list';

/** A dot or a space would split the subject, and `*` would match others. */
export function runSubjectOf(skill: string): string {
  const escape = (character: string): string => `%${character.charCodeAt(0).toString(16)}`;
  return `skill.run.${skill.replace(/[\s.*>%]/g, escape)}`;
}
