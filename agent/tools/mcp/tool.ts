import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type {
  CallToolRequest,
  CallToolResult,
  ContentBlock,
  Tool as Offer,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import { fingerprint } from '../../../protocol/codec.js';
import { messageOf } from '../../../protocol/errors.js';
import { isFields, tryParse } from '../../model/json.js';
import { clip } from '../../text/clip.js';
import { ProgramError, ToolError, type Tool } from '../tool.js';
import type { Connection } from './connect.js';

/** What providers allow in a tool's name. */
const MAX_NAME_CHARS = 64;
const NOT_IN_A_NAME = /[^\w-]/g;
const SUFFIX_CHARS = 6;
const MAX_DESCRIPTION_CHARS = 2000;
const MAX_RESULT_CHARS = 30_000;

/** The tool's own name if it is free and fit for a model, and else one made from it. */
export function freeName(server: string, tool: string, taken: ReadonlySet<string>): string {
  const [plain, prefixed] = [tool, `${server}_${tool}`].map((name) =>
    name.replace(NOT_IN_A_NAME, '_'),
  ) as [string, string];
  const isFree = (name: string): boolean => name.length <= MAX_NAME_CHARS && !taken.has(name);
  const suffix = fingerprint(server, tool).slice(0, SUFFIX_CHARS);
  return [plain, prefixed].find(isFree) ?? plain.slice(0, MAX_NAME_CHARS - SUFFIX_CHARS) + suffix;
}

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
): Tool<z.ZodType<Record<string, unknown>>> {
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
      const wider = `every call of ${offer.name} on the MCP server ${server}, with any arguments`;
      return { risk: { action, reason, detail: JSON.stringify(input, inKeyOrder, 2), wider } };
    },

    async run(input, { signal }): Promise<string> {
      const request = { name: offer.name, arguments: input };
      const result = await call(request, connection, signal).catch((error: unknown) => {
        if (isReadOnly || signal.aborted) throw error;
        throw new ToolError(`${messageOf(error)}\nIt may have taken effect all the same.`);
      });
      const text = clip(textOf(result), MAX_RESULT_CHARS);
      if (result.isError) throw new ProgramError(`Error: ${text}`);
      return text;
    },
  };
}

/** The same arguments in another order are the same question. */
function inKeyOrder(_key: string, value: unknown): unknown {
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).sort(([left], [right]) => (left < right ? -1 : 1)),
  );
}

/** A server that has restarted knows no session, and runs nothing until a new one is begun. */
async function call(
  request: CallToolRequest['params'],
  connection: Source['connection'],
  signal: AbortSignal,
): Promise<CallToolResult> {
  function send({ client, timeoutMs }: Connection): Promise<CallToolResult> {
    // A signal of its own, since the client never takes its listener off.
    const options = { signal: AbortSignal.any([signal]), timeout: timeoutMs };
    return client.callTool(request, options);
  }
  const first = await connection();
  try {
    return await send(first);
  } catch (error) {
    if (!first.hasLostSession(error)) throw error;
    await first.client.close();
    return send(await connection());
  }
}

/** Some servers repeat their structured result as text, and others only sum it up. */
function textOf({ content, structuredContent: data }: CallToolResult): string {
  const texts = content.map(blockAsText);
  if (data !== undefined && !texts.some((text) => repeats(text, data))) {
    texts.push(JSON.stringify(data));
  }
  return texts.length > 0 ? texts.join('\n') : '[The tool returned nothing.]';
}

/** Python's SDK wraps a result that is no object in `result`. */
function repeats(text: string, data: unknown): boolean {
  const value = tryParse(text);
  return [value, { result: value }, { result: text }].some((each) => isDeepStrictEqual(each, data));
}

function blockAsText(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') {
    const about = [block.title ?? block.name, block.description].filter(Boolean).join('. ');
    return `[A link to ${block.uri}${about && `: ${about}`}]`;
  }
  if (block.type !== 'resource') return `[${block.mimeType}, which is not shown]`;
  const { resource } = block;
  if ('text' in resource) return resource.text;
  // Servers send files of any kind as bytes, a CSV too.
  const bytes = Buffer.from(resource.blob, 'base64');
  const isText = bytes.length > 0 && isUtf8(bytes) && !bytes.includes(0);
  return isText ? bytes.toString() : `[${resource.uri} is not text]`;
}
