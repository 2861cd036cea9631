import { messageOf } from '../../protocol/errors.js';
import { Suspended } from '../errors.js';

/** The reason given when work is suspended for a stored file. */
export const DAMAGED = 'damaged';

export const RESTORE_FIX =
  'Restore a backup with `lilith store restore BACKUP --replace`, or move its folder away to ' +
  'start with an empty store.';

export const FILE_FIX =
  'Put back a good copy, from a backup or from the file that it was made from (its name is that ' +
  "file's SHA-256), and run the command again. A run can also start afresh with --force.";

/** The store's database cannot be read safely. */
export class StoreDamaged extends Error {
  override name = 'StoreDamaged';
  readonly finding: string;

  constructor(path: string, fault: string) {
    const finding = `The store ${path} is damaged (${fault}).`;
    super(`${finding} ${RESTORE_FIX}`);
    this.finding = finding;
  }
}

/** It says nothing about the work that needs the file, so that work is suspended and never failed. */
export function fileDamaged(path: string, fault: string): Suspended {
  return new Suspended(DAMAGED, `The stored file ${path} is damaged: ${fault}. ${FILE_FIX}`);
}

/** What LMDB throws when it reads an overwritten page, explained. Undefined for any other error. */
export function pageDamaged(error: unknown): Suspended | undefined {
  // The last is what each later read of the same view gets.
  const [code] = /^MDB_(CORRUPTED|PAGE_NOTFOUND|BAD_TXN)\b/.exec(messageOf(error)) ?? [];
  const finding = `The store is damaged (${code}), and \`lilith doctor\` says where.`;
  return code ? new Suspended(DAMAGED, `${finding} ${RESTORE_FIX}`) : undefined;
}
