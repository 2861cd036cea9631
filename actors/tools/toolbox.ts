import { z } from 'zod';
import { messageOf } from '../../protocol/errors.js';
import type { Effect } from '../../runtime/actor.js';
import { Cancelled, isDiskFull, Suspended } from '../../runtime/errors.js';
import type { ToolSpec } from '../model/model.js';
import { clip } from '../text.js';
import { ProgramError, ToolError, type Tool, type ToolContext } from './tool.js';

const MAX_ERROR_CHARS = 1000;

export interface ToolResult {
  /** What the model sees. */
  text: string;
  outcome: 'ok' | 'error' | 'program-failed' | 'refused' | 'unknown';
}

/** A set of tools, and the one way in which a model's call reaches them. */
export class Toolbox {
  private readonly tools: Map<string, Tool>;

  constructor(tools: Tool[]) {
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
  }

  get names(): string[] {
    return [...this.tools.keys()];
  }

  only(names: readonly string[]): Toolbox {
    return new Toolbox([...this.tools.values()].filter(({ name }) => names.includes(name)));
  }

  specs(): ToolSpec[] {
    return [...this.tools.values()].map(({ name, description, input }) => ({
      name,
      description,
      parameters: schemaOf(input),
    }));
  }

  effectOf(name: string): Effect {
    return this.tools.get(name)?.effect ?? 'read';
  }

  /** A failure becomes a result. Only what is no fault of the model's, such as a full disk, throws. */
  async run(
    name: string,
    args: Record<string, unknown>,
    context: ToolContext,
  ): Promise<ToolResult> {
    try {
      const tool = this.tools.get(name);
      if (!tool) throw new ToolError(`There is no tool ${name}. Use: ${this.names.join(', ')}.`);
      return { text: await tool.run(parseArguments(tool, args), context), outcome: 'ok' };
    } catch (error) {
      const isHalt = error instanceof Suspended || error instanceof Cancelled;
      if (context.signal.aborted || isHalt || isDiskFull(error)) throw error;
      if (error instanceof ProgramError) return { text: error.message, outcome: 'program-failed' };
      return { text: `Error: ${clip(messageOf(error), MAX_ERROR_CHARS)}`, outcome: 'error' };
    }
  }
}

function schemaOf(input: z.ZodType): Record<string, unknown> {
  const schema = z.toJSONSchema(input, {
    io: 'input',
    // The bounds of a safe integer would cost tokens on every call, and tell the model nothing.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  delete schema.$schema;
  return { ...schema };
}

function parseArguments(tool: Tool, args: Record<string, unknown>): unknown {
  const exact = tool.input.safeParse(args);
  if (exact.success) return exact.data;
  const mended = tool.input.safeParse(mendTypes(args, exact.error.issues));
  if (mended.success) return mended.data;
  throw new ToolError(`Wrong arguments for ${tool.name}.\n${z.prettifyError(mended.error)}`);
}

/** Models write null for an argument that they leave out, "5" for 5, and 5 for "5". */
function mendTypes(
  args: Record<string, unknown>,
  issues: z.core.$ZodIssue[],
): Record<string, unknown> {
  const mended = { ...args };
  for (const issue of issues) {
    if (issue.code !== 'invalid_type' || issue.path.length !== 1) continue;
    const key = String(issue.path[0]);
    const value = args[key];
    if (value === null || value === '') delete mended[key];
    else if (issue.expected === 'string' && typeof value === 'number') mended[key] = String(value);
    else if (typeof value !== 'string') continue;
    else if (issue.expected === 'number') mended[key] = Number(value);
    else if (/^(true|false)$/i.test(value)) mended[key] = value.toLowerCase() === 'true';
  }
  return mended;
}
