import { z } from 'zod';
import { Prices } from '../../../protocol/usage.js';
import { ServerConfigs } from '../../settings/mcp.js';
import { PROVIDER_NAMES } from '../../settings/providers.js';

export const SEE_THE_DOCS = 'docs/agents.md lists what the file may hold.';

const Name = z.union([z.string(), z.number()]).transform(String).pipe(z.string().min(1).max(100));
const Seconds = z.number().positive().max(86_400);
const Switch = z.stringbool();
const Retries = z.int().nonnegative().max(10);

/** Another agent. It is checked when its turn comes, so that the schema need not recurse. */
const Member = z.unknown();

function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  const lowered = (value: unknown): unknown =>
    typeof value === 'string' ? value.toLowerCase() : value;
  return z.preprocess(lowered, z.enum(words));
}

function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodOptional<z.ZodObject<{ [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$strict>> {
  const fields = Object.entries(shape).map(([key, field]) => [key, lenient(field)]);
  return z
    .strictObject(Object.fromEntries(fields) as Shape)
    .partial()
    .optional();
}

/** Templates put numbers in quotes, and older YAML has `yes` and `no`. */
function lenient(field: z.core.$ZodType): z.core.$ZodType {
  const reading = (read: (text: string) => unknown): z.ZodType =>
    z.preprocess((value) => (typeof value === 'string' ? (read(value) ?? value) : value), field);
  if (field instanceof z.ZodBoolean) return reading((text) => Switch.safeParse(text).data);
  if (!(field instanceof z.ZodNumber)) return field;
  return reading((text) => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined));
}

const Labels = {
  description: z.string().optional(),
  tags: z.array(Name).optional(),
};

export const AgentConfig = z.strictObject({
  agentId: Name.optional(),
  name: Name.optional(),
  ...Labels,
  type: oneOf(['simple', 'react', 'chain', 'router', 'parallel']).optional(),
  systemPrompt: z.string().optional(),
  /** What a step or a classifier calls its `systemPrompt`. */
  prompt: z.string().optional(),
  /** A classifier's answers. */
  categories: z.array(Name).optional(),
  model: section({
    provider: oneOf([...PROVIDER_NAMES, 'claude-code']),
    name: z.string().min(1),
    temperature: z.number(),
    maxTokens: z.int().positive(),
    timeout: Seconds,
    contextWindow: z.int().positive(),
    conversation: z.boolean(),
    maxHistoryTokens: z.int().nonnegative(),
    prices: Prices,
  }),
  react: section({
    maxSteps: z.int().min(1).max(1000),
    toolTimeout: Seconds,
    thinkTimeout: Seconds,
    observationEnabled: z.boolean(),
    verbose: z.boolean(),
  }),
  subAgents: z.record(z.string().min(1).max(100), Member).optional(),
  mcp: section({
    localTools: z.array(z.string()),
    onlineTool: z.record(z.string(), z.array(z.string())),
    policy: section({
      mode: oneOf(['auto', 'force', 'intelligence', 'disable']),
      retryOnFail: Retries,
    }),
  }),
  mcpServers: ServerConfigs.optional(),
  app: section({ mcp: section({ custom: section({ nodes: ServerConfigs }) }) }),
  guard: section({
    validator: z.union([z.string(), z.boolean()]),
    retry: Retries,
    fallback: oneOf(['error', 'empty', 'last']),
    maxOutputLength: z.int().nonnegative(),
    dangerousCommandBlock: z.boolean(),
    highRiskConfirmation: z.boolean(),
  }),
  memory: section({
    enabled: z.boolean(),
    strategy: oneOf(['local', 'sqlite', 'redis']),
    size: z.int().min(1).max(1000),
    ttl: z.number().positive(),
  }),
  runtime: section({
    engine: oneOf(['recursive', 'cek', 'adaptive']),
    costBudget: z.number().positive(),
    maxSteps: z.int().positive(),
  }),
  rag: section({ enabled: z.literal(false, 'is not supported: give the agent KBSearch instead') }),
  chain: section({
    steps: z.array(Member),
    pass: oneOf(['last', 'all']),
    onFailure: oneOf(['stop', 'continue']),
  }),
  router: section({ classifier: Member, routes: z.record(z.string(), Member), default: Member }),
  parallel: section({
    agents: z.array(Member),
    merge: oneOf(['tuple', 'concat', 'custom']),
    mergePrompt: z.string(),
  }),
});
export type AgentConfig = z.infer<typeof AgentConfig>;

/** Where an agent is to be found: here, in a file, or among the registered skills. */
export const Reference = z.strictObject({
  inline: Member.optional(),
  config: z.string().min(1).optional(),
  skill: Name.optional(),
  name: Name.optional(),
  tool: z.string().optional(),
  ...Labels,
});
export type Reference = z.infer<typeof Reference>;
