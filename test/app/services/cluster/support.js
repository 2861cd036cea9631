/** Resolves when a message is next published on this subject. */
export function nextOn({ connection }, subject) {
  return new Promise((resolve) => connection.subscribe(subject, { max: 1, callback: resolve }));
}
