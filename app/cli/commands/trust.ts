import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError } from '../../../protocol/errors.js';
import { TrustedFolders } from '../../agents/trust/trusted-folders.js';
import { printResult } from '../output.js';

interface Options {
  json?: boolean;
}

export async function trustAdd(given: string, { json }: Options): Promise<void> {
  const found = await stat(given).catch(() => undefined);
  if (!found?.isDirectory()) throw new InputError(`There is no folder ${resolve(given)}.`);
  const folder = await realpath(given);
  await new TrustedFolders().add(folder);
  const text = `Trusted ${folder}. Its own settings may now start programs and use your keys.`;
  printResult({ folder, trusted: true }, json, () => text);
}

/** The folder itself may be gone. */
export async function trustRemove(given: string, { json }: Options): Promise<void> {
  const folder = await realpath(given).catch(() => resolve(given));
  const trusted = new TrustedFolders();
  if (!(await trusted.list()).includes(folder)) {
    throw new InputError(`${folder} is not among the folders of \`lilith trust list\`.`);
  }
  await trusted.remove(folder);
  printResult({ folder, trusted: false }, json, () => `${folder} is no longer trusted.`);
}

export async function trustList({ json }: Options): Promise<void> {
  const folders = await new TrustedFolders().list();
  printResult({ folders }, json, () => folders.join('\n') || 'You trust no folder yet.');
}
