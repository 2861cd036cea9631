// A plugin in the form that imports nothing.
export default ({ z }) => ({
  actors: [
    {
      role: 'ticket-office',
      accepts: z.object({ name: z.string() }),
      replies: z.string(),
      async receive({ name }, { keyspace }) {
        const number = ((await keyspace.get('issued')) ?? 0) + 1;
        keyspace.set('issued', number);
        return `${name} has ticket ${number}`;
      },
    },
  ],
  tools: [
    {
      name: 'take_ticket',
      description: 'Take the next ticket.',
      effect: 'read',
      input: z.object({ name: z.string() }),
      run: ({ name }, { ask }) => ask('ticket-office', { name }, { id: 'main' }),
    },
  ],
});
