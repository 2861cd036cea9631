import type {
  CallToolResult,
  ContentBlock,
  Tool as Offer,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { AssistantTool } from '../skills/tool.js';
import { clip } from '../text.js';
import { ProgramError } from '../tools/tool.js';
import type { Connection } from './connect.js';

const MAX_DESCRIPTION_CHARS = 2000;
const MAX_RESULT_CHARS = 30_000;

interface Source {
  server: string;
  autoApprove: readonly string[];
  /** Connects again if the server has gone. */
  connection: () => Promise<Connection>;
}

/** A server's tool under the name `name`. The server checks the arguments. */
export function mcpTool(
  name: string,
  offer: Offer,
  { server, autoApprove, connection }: Source,
): AssistantTool<Record<string, unknown>> {
  const isReadOnly = offer.annotations?.readOnlyHint === true;
  const isFree = isReadOnly || autoApprove.includes(offer.name) || autoApprove.includes('*');
  return {
    name,
    description: clip(offer.description ?? offer.title ?? '', MAX_DESCRIPTION_CHARS),
    effect: isReadOnly ? 'read' : 'write',
    input: z.looseObject({}),
    parameters: { properties: {}, ...offer.inputSchema },

    needs(input) {
      if (isFree) return {};
      const action = `call ${offer.name} on the MCP server ${server}`;
      const reason = 'The server does not mark this tool as read-only.';
      return { risk: { action, reason, detail: JSON.stringify(input, null, 2) } };
    },

    async run(input, { signal }): Promise<string> {
      const { client, timeoutMs } = await connection();
      const call = { name: offer.name, arguments: input };
      // A signal of its own, since the client never takes its listener off.
      const options = { signal: AbortSignal.any([signal]), timeout: timeoutMs };
      const result = (await client.callTool(call, undefined, options)) as CallToolResult;
      const text = clip(textOf(result), MAX_RESULT_CHARS);
      if (result.isError) throw new ProgramError(`Error: ${text}`);
      return text;
    },
  };
}

function textOf({ content, structuredContent }: CallToolResult): string {
  if (content.length > 0) return content.map(blockAsText).join('\n');
  return structuredContent ? JSON.stringify(structuredContent) : '[The tool returned nothing.]';
}

function blockAsText(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `[A link to ${block.uri}]`;
  if (block.type !== 'resource') return `[${block.mimeType}, which is not shown]`;
  return 'text' in block.resource ? block.resource.text : `[${block.resource.uri} is not text]`;
}
