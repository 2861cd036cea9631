/** Starts the text of a page that its scripts would fill. */
export const NEEDS_SCRIPTS =
  '[This page needs JavaScript, which was not run, so some or all of its content is missing.]';
