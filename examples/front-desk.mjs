import { openRuntime } from 'lilith';
import { ticketOffice } from './tickets.mjs';

const runtime = await openRuntime({
  name: 'front-desk',
  plugins: [new URL('./tickets.mjs', import.meta.url)],
  nats: process.env.NATS_URL,
});
try {
  // Run it again, and Ada gets the next ticket.
  console.log(await runtime.ask(ticketOffice, { name: 'Ada' }, { id: 'main' }));

  // Bob does not: this run resumes if it was killed, and then returns what it stored.
  const { answer } = await runtime.runAgent({
    id: 'bob',
    instructions: 'You work at a front desk.',
    task: 'Get Bob a ticket.',
  });
  console.log(answer);
} finally {
  await runtime.close();
}
