// The MCP server of `lilith mcp`, which offers skills, memory and goals as tools.
import { McpServer, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import type { Memory } from '../../../actors/memory/client.js';
import { recordsAsEvidence } from '../../../actors/memory/tools/binding.js';
import { CreateGoal, Name } from '../../../protocol/goal/inputs.js';
import { INPUTS, type InputOf } from '../../../protocol/goal/messages.js';
import { RetractRequest, SearchRequest, WriteRequest } from '../../../protocol/memory/index.js';
import { skillContract } from '../../../protocol/skills.js';
import { DEFAULT_USER } from '../../services/assistant/assistant.js';
import { Goals } from '../../services/goals/goals.js';
import { memoriesOf } from '../../services/memory/open.js';
import { VERSION } from '../../settings/version.js';
import { addSkillTools, type SkillHost } from './skills.js';
import { ToolSet } from './tool-set.js';

const MAX_FOUND = 50;
/** What an agent may do to a goal. Gates are answered, and terms changed, by the user alone. */
const GOAL_OPERATIONS = [
  ['goal_todo_add', 'addTodo', 'Add a todo to a goal.'],
  ['goal_todo_claim', 'claimTodo', 'Claim an open todo for an agent.'],
  ['goal_todo_unclaim', 'unclaimTodo', 'Clear a claim, or pass it on.'],
  ['goal_todo_move', 'moveTodo', "Set a todo's status. A leased todo needs the lease's key."],
  ['goal_gate_open', 'openGate', 'Ask the user a question that holds up work until answered.'],
  ['goal_lease_acquire', 'acquireLease', 'Get the sole right to a todo and its write scope.'],
  ['goal_lease_renew', 'renewLease', 'Extend a lease.'],
  ['goal_lease_transfer', 'transferLease', 'Pass a lease to another agent.'],
  ['goal_lease_release', 'releaseLease', 'Give a lease up.'],
] as const;

const OnGoal = z.object({ goal_id: Name });

/**
 * Serves one host, in the revision that it opens with. `close` suspends the runs that have an id,
 * cancels the others, and lets the rest end.
 */
export function startMcpServer(
  host: SkillHost & { user?: string },
  transport: Transport,
): {
  close: () => Promise<void>;
} {
  const { assistant, user = DEFAULT_USER } = host;
  const { runtime, settings } = assistant;
  const memories = memoriesOf(assistant);
  const tools = new ToolSet();

  addMemoryTools(tools, memories.memoryOf(user));
  addGoalTools(tools, new Goals(assistant, { path: settings.machine.environment.PATH }));
  const closing = new AbortController();
  addSkillTools(tools, host, closing.signal);
  const connection = serveStdio(
    ({ era }) => {
      const server = new McpServer({ name: 'lilith', version: VERSION });
      tools.registerOn(server, era);
      return server;
    },
    { transport },
  );

  async function close(): Promise<void> {
    closing.abort();
    runtime.pause(skillContract.role);
    await tools.settled();
    await memories.settled();
    // Last, since no reply is sent after it.
    await connection.close();
  }
  return { close };
}

function addMemoryTools(tools: ToolSet, memory: Memory): void {
  tools.add({
    name: 'memory_search',
    description: "Search the user's long-term memory. Best first.",
    isReadOnly: true,
    input: SearchRequest.pick({ query: true }).extend({
      top_k: z.int().min(1).max(MAX_FOUND).optional(),
    }),
    async run(request) {
      const { records } = await memory.search(request);
      return records.length > 0 ? recordsAsEvidence(records) : 'Nothing matches.';
    },
  });
  tools.add({
    name: 'memory_write',
    description:
      'Remember a fact. A new value for an entity and attribute supersedes the old one. ' +
      'The entity "user" is the user.',
    input: WriteRequest.pick({ text: true, entity: true, attribute: true }).extend({
      value: z.string().optional(),
      trusted: z
        .boolean()
        .default(true)
        .describe('False unless the user said it. It then waits for their approval.'),
    }),
    run: (request) => memory.write({ ...request, source: 'mcp' }),
  });
  tools.add({
    name: 'memory_retract',
    description: 'Forget a record.',
    input: RetractRequest.pick({ record_id: true }),
    run: (request) => memory.retract(request),
  });
}

function addGoalTools(tools: ToolSet, goals: Goals): void {
  tools.add({
    name: 'goal_list',
    description: 'List the long-running goals.',
    isReadOnly: true,
    input: z.object({}),
    run: async () => ({ goals: await goals.list() }),
  });
  tools.add({
    name: 'goal_status',
    description: "A goal's todos, gates, leases and quota.",
    isReadOnly: true,
    input: OnGoal,
    run: ({ goal_id }) => goals.status(goal_id),
  });
  tools.add({
    name: 'goal_should_run',
    description: 'The TurnEnvelope: whether an agent should work now, on what, and within what.',
    isReadOnly: true,
    input: OnGoal.extend({ agent_id: Name.optional() }),
    run: ({ goal_id, agent_id }) => goals.turnEnvelope(goal_id, agent_id),
  });
  tools.add({
    name: 'goal_create',
    description: "Create a goal, to be worked on in this server's folder.",
    input: CreateGoal.omit({ folder: true, check: true }),
    run: (input) => goals.create({ ...input, folder: process.cwd() }),
  });
  for (const [name, type, description] of GOAL_OPERATIONS) {
    const fields: z.ZodObject = INPUTS[type];
    tools.add({
      name,
      description,
      input: fields.extend(OnGoal.shape),
      run: ({ goal_id, ...input }) =>
        goals.send(goal_id as string, type, input as InputOf<typeof type>),
    });
  }
}
