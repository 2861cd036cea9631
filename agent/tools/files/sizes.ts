const KILOBYTE = 1024;
export const MEGABYTE = 1024 * KILOBYTE;

/** The most that is read of one file, or unpacked from one archive. */
export const MAX_FILE_BYTES = 128 * MEGABYTE;

export function formatSize(bytes: number): string {
  if (bytes < KILOBYTE) return `${bytes} B`;
  const [unit, name] = bytes < MEGABYTE ? [KILOBYTE, 'KB'] : [MEGABYTE, 'MB'];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}
