import { bundled } from '../../bundle.js';
import { loadDocument } from '../files/disk.js';
import { inChild } from '../files/in-child.js';
import type { ToolContext } from '../tool.js';

const DOCUMENT_MODULE = bundled('read-document');

/** The bytes of a file in the workspace, or of an archive's member. */
export async function readMedia(path: string, context: ToolContext): Promise<Uint8Array> {
  const input = await loadDocument({ workspace: context.workspace, path });
  if (!input.member) return input.bytes;
  return inChild({ module: DOCUMENT_MODULE, name: 'unpackMember', input }, context.signal);
}
