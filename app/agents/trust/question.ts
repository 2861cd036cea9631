import { oneLine } from '../../cli/display/text.js';
import { say } from '../../cli/output.js';

function listed(refused: string[]): string {
  return refused.map((setting) => `  ${oneLine(setting)}`).join('\n');
}

export function refusalNotice(refused: string[]): string {
  return [
    'You have not trusted this folder, so these settings of its own were refused:',
    listed(refused),
    'If you trust its authors, run `lilith trust` in it.',
  ].join('\n');
}

/** False if there is no terminal to ask in. */
export async function askForTrust(folder: string, refused: string[]): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  say(`${oneLine(folder)} has settings that need your trust:\n${listed(refused)}`);
  const { createInterface } = await import('node:readline');
  // The terminal edits the line itself, so Ctrl-C ends the command as it does anywhere else.
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write('Trust this folder from now on? [y/N] ');
  const answer = await new Promise<string>((resolve) => {
    lines.once('line', resolve).once('close', () => resolve(''));
  });
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
