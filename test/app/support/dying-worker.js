// Preloaded with --import. A worker thread dies when a model's reply with the word DIE reaches it.
import { isMainThread } from 'node:worker_threads';

if (!isMainThread) {
  const parse = JSON.parse;
  JSON.parse = (text, reviver) =>
    String(text).includes('"DIE"') ? process.exit(1) : parse(text, reviver);
}
