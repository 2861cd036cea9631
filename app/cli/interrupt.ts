import { EXIT, say } from './output.js';

/** npm passes on a Ctrl-C that the terminal has already sent, so one press can arrive twice. */
const SAME_PRESS_MS = 500;

/** Aborts on Ctrl-C, SIGTERM or a closed terminal. A second Ctrl-C ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;

  function interrupt(): void {
    firstAt ??= performance.now();
    if (performance.now() - firstAt > SAME_PRESS_MS) {
      say('Stopped at once. Nothing that was stored is lost.');
      process.exit(EXIT.stopped);
    }
    controller.abort(new Error('Stopped on request.'));
  }

  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt);
  return controller.signal;
}
