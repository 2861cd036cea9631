import {
  approvalsContract,
  approvalStateQuery,
  pendingApprovalsQuery,
  type Approval,
  type ApprovalCommand,
  type ApprovalRequest,
  type ApprovalState,
} from '../../protocol/approvals.js';
import { fingerprint } from '../../protocol/codec.js';
import {
  defineActor,
  defineQuery,
  type ActorContext,
  type Keyspace,
  type ReadonlyKeyspace,
} from '../../runtime/actor.js';

const PENDING = 'pending/';
const SETTLED = 'settled/';
const STANDING = 'standing/';

type Command<Type> = Extract<ApprovalCommand, { type: Type }>;

/** Holds every question to the user of one home, and their standing answers. */
export const approvalDesk = defineActor({
  ...approvalsContract,
  longLived: true,
  queries: [
    defineQuery({ ...approvalStateQuery, answer: (id, { keyspace }) => stateOf(keyspace, id) }),
    defineQuery({ ...pendingApprovalsQuery, answer: (_, { keyspace }) => pending(keyspace) }),
  ],

  receive(command, context): Promise<ApprovalState | null> {
    if (command.type === 'request') return request(command, context);
    if (command.type === 'answer') return answer(command, context.keyspace);
    return withdraw(command, context.keyspace);
  },
});

async function request(
  { request, canWait }: Command<'request'>,
  { keyspace, step }: ActorContext,
): Promise<ApprovalState> {
  if (await keyspace.get(standingKey(request))) return 'allowed';
  if (!canWait) return 'unattended';
  const askedAt = await step('clock', 'read', () => new Date().toISOString());
  keyspace.set(PENDING + request.id, { ...request, state: 'pending', askedAt });
  return 'pending';
}

/** The first answer stands. */
async function answer(
  { id, answer }: Command<'answer'>,
  keyspace: Keyspace,
): Promise<ApprovalState | null> {
  const approval = await keyspace.get<Approval>(PENDING + id);
  if (!approval) return stateOf(keyspace, id);
  if (answer === 'always') keyspace.set(standingKey(approval), approval);
  return settle(keyspace, id, answer === 'deny' ? 'denied' : 'allowed');
}

async function withdraw({ scope }: Command<'withdraw'>, keyspace: Keyspace): Promise<null> {
  for (const approval of await pending(keyspace)) {
    if (approval.scope === scope) settle(keyspace, approval.id, 'withdrawn');
  }
  return null;
}

function settle(keyspace: Keyspace, id: string, state: ApprovalState): ApprovalState {
  keyspace.delete(PENDING + id);
  keyspace.set(SETTLED + id, state);
  return state;
}

async function stateOf(keyspace: ReadonlyKeyspace, id: string): Promise<ApprovalState | null> {
  const [waiting, settled] = await keyspace.getMany([PENDING + id, SETTLED + id]);
  return waiting ? 'pending' : ((settled as ApprovalState | undefined) ?? null);
}

async function pending(keyspace: ReadonlyKeyspace): Promise<Approval[]> {
  const approvals = (await keyspace.list<Approval>(PENDING)).map(([, approval]) => approval);
  return approvals.sort((left, right) => left.askedAt.localeCompare(right.askedAt));
}

function standingKey({ tool, action, folder }: ApprovalRequest): string {
  return STANDING + fingerprint(tool, action, folder);
}
