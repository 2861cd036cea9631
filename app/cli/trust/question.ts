import { createInterface } from 'node:readline';
import { TrustNeeded } from '../../settings/trust.js';
import { TrustedFolders } from '../../settings/trusted-folders.js';
import { say } from '../output.js';

/** If trust is what is missing and there is a terminal, asks. A yes covers what was shown. */
export async function askForTrust(error: unknown): Promise<boolean> {
  const canAsk = process.stderr.isTTY && process.stdin.isTTY && process.stdin.readable;
  if (!(error instanceof TrustNeeded && canAsk)) return false;
  const { folder, needs, summary } = error;
  say(summary);
  // The terminal edits the line itself, and sends Ctrl-C as a signal.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const giveUp = (): void => lines.close();
  process.once('SIGINT', giveUp).once('SIGTERM', giveUp);
  process.stderr.write('Trust them from now on? [y/N] ');
  const answer = await new Promise<string>((resolve) => {
    lines.once('line', resolve).once('close', () => resolve(''));
  });
  process.off('SIGINT', giveUp).off('SIGTERM', giveUp);
  lines.close();
  if (!/^y(es)?$/i.test(answer.trim())) return false;
  await new TrustedFolders().add(folder, needs);
  return true;
}
