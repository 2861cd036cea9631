import { pino, type Logger } from 'pino';

export type Log = Logger;

/** JSON lines on standard output. */
export function createLog(node: string): Log {
  return pino({
    base: { node },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
}
