import { setTimeout as pause } from 'node:timers/promises';

const POLL_MS = 20;
const TIME_LIMIT_MS = 90_000;

/** For what another process announces to nobody. Resolves with the first truthy result. */
export async function until(check) {
  const deadline = Date.now() + TIME_LIMIT_MS;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Never came true: ${check}`);
    await pause(POLL_MS);
  }
}
