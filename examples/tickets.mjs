import { defineActor, defineTool, z } from 'lilith';

export const ticketOffice = defineActor({
  role: 'ticket-office',
  accepts: z.object({ name: z.string() }),
  replies: z.string(),
  async receive({ name }, { keyspace }) {
    const number = Number((await keyspace.get('issued')) ?? 0) + 1;
    keyspace.set('issued', number);
    return `${name} has ticket ${number}`;
  },
});

const takeTicket = defineTool({
  name: 'take_ticket',
  description: 'Take the next ticket.',
  // Safe to run again: a repeated ask gets the stored reply.
  effect: 'read',
  input: z.object({ name: z.string().describe('Whom the ticket is for.') }),
  run: ({ name }, { ask }) => ask(ticketOffice, { name }, { id: 'main' }),
});

export default { actors: [ticketOffice], tools: [takeTicket] };
