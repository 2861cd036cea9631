import { z } from 'zod';
import { CreateGoal, Name } from '../../../protocol/goal/inputs.js';
import { INPUTS, type InputOf } from '../../../protocol/goal/messages.js';
import type { Goals } from '../../services/goals/goals.js';
import type { Offers } from './offer.js';

/** What an agent may do to a goal. Gates are answered, and terms changed, by the user alone. */
const OPERATIONS = [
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

export function offerGoals(offers: Offers, goals: Goals): void {
  offers.add({
    name: 'goal_list',
    description: 'List the long-running goals.',
    isReadOnly: true,
    input: z.object({}),
    run: async () => ({ goals: await goals.list() }),
  });
  offers.add({
    name: 'goal_status',
    description: "A goal's todos, gates, leases and quota.",
    isReadOnly: true,
    input: OnGoal,
    run: ({ goal_id }) => goals.status(goal_id),
  });
  offers.add({
    name: 'goal_should_run',
    description: 'The TurnEnvelope: whether an agent should work now, on what, and within what.',
    isReadOnly: true,
    input: OnGoal.extend({ agent_id: Name.optional() }),
    run: ({ goal_id, agent_id }) => goals.turnEnvelope(goal_id, agent_id),
  });
  offers.add({
    name: 'goal_create',
    description: "Create a goal, to be worked on in this server's folder.",
    input: CreateGoal.omit({ folder: true, check: true }),
    run: (input) => goals.create({ ...input, folder: process.cwd() }),
  });
  for (const [name, type, description] of OPERATIONS) {
    const fields: z.ZodObject = INPUTS[type];
    offers.add({
      name,
      description,
      input: fields.extend(OnGoal.shape),
      run: ({ goal_id, ...input }) =>
        goals.send(goal_id as string, type, input as InputOf<typeof type>),
    });
  }
}
