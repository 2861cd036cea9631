import { imageMeta } from 'image-meta';
import type { AssistantContext } from '../assistant-context.js';
import { save, unusedName } from '../files/disk.js';
import { extensionOf } from '../files/formats/format.js';
import { ToolError } from '../tool.js';

export function picturePath(asked: string | undefined, folder: string): string {
  if (!asked) return unusedName(folder, 'screenshot', 'png');
  if (extensionOf(asked) !== '.png') throw new ToolError('The path must end in .png.');
  return asked;
}

export async function savePicture(
  png: Buffer,
  asked: string | undefined,
  { job, resolvePath }: AssistantContext,
): Promise<string> {
  const path = picturePath(asked, job.folder);
  const { width, height } = imageMeta(png);
  await save(resolvePath(path), png);
  return `Saved a picture of ${width} by ${height} pixels to ${path}.`;
}
