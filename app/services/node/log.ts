import { pino, type Logger } from 'pino';

export type Log = Logger;

/** JSON leaves these raw, and a terminal or a reader of lines would obey them. */
const LIVE_IN_A_LOG = /[\u007f-\u009f\u2028\u2029\p{Bidi_Control}]/gu;

/** JSON lines on standard output. */
export function createLog(node: string): Log {
  return pino({
    base: { node },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    hooks: { streamWrite: (line) => line.replace(LIVE_IN_A_LOG, '\ufffd') },
  });
}
