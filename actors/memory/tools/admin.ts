import { z } from 'zod';
import { Knobs, MEMORY_LIMITS } from '../../../protocol/memory/index.js';
import { wrapEvidence } from '../../../agent/text/evidence.js';
import { tryParse } from '../../../agent/model/json.js';
import { ToolError } from '../../../agent/tools/tool.js';
import { without } from '../language/wording.js';
import {
  needed,
  requireConsent,
  requireConsentAfterToolOutput,
  requireWritable,
  type Call,
} from './binding.js';

/** Models write "5" for 5, which the toolbox coerces only where one type is expected. */
function unquoted(given: unknown): unknown {
  return typeof given === 'string' ? (tryParse(given) ?? given) : given;
}

const Input = z.strictObject({
  action: z.enum(['config_get', 'config_set', 'compact', 'session', 'reset']),
  knob: z.string().optional().describe('For config_set: a name that config_get shows.'),
  value: z.preprocess(unquoted, z.union([z.number(), z.boolean()])).optional(),
  operation: z.enum(['save', 'load', 'list', 'delete']).optional().describe('For session.'),
  name: z.string().optional().describe("The session's name."),
});
type Input = z.infer<typeof Input>;

export const ADMIN = {
  name: 'nm2_admin',
  description:
    "Manage the user's long-term memory. config_get, config_set: its knobs. compact: store the " +
    "user's older words of a long conversation. session: saved copies of the memory. reset: " +
    "empty it. Loading a session and resetting need the user's consent.",
  input: Input,
};

export async function admin(call: Call, input: Input): Promise<string> {
  const { binding, memory, stepName } = call;
  switch (input.action) {
    case 'config_get':
      return JSON.stringify((await memory.config()).config);
    case 'config_set':
      return configure(call, input);
    case 'compact':
      return compact(call);
    case 'session':
      return session(call, input);
    case 'reset':
      requireWritable(binding);
      await requireConsent(binding, { action: 'reset', subject: 'all records', stepName });
      await memory.session({ action: 'reset' });
      return 'The memory is empty.';
  }
}

async function configure({ binding, memory, stepName }: Call, input: Input): Promise<string> {
  requireWritable(binding);
  const knob = Knobs.keyof().safeParse(input.knob).data;
  if (!knob) throw new ToolError(`knob must be one of ${Knobs.keyof().options.join(', ')}.`);
  const value = needed(input.value, 'value');
  const subject = `${knob} = ${value}`;
  await requireConsentAfterToolOutput(binding, { action: 'config_set', subject, stepName });
  const { config } = await memory.configure({ [knob]: value });
  return `${knob} is now ${config[knob]}.`;
}

/** It takes no text from the model, which would be stored as the user's. */
async function compact({ binding, memory, stepName }: Call): Promise<string> {
  requireWritable(binding);
  const subject = 'this conversation';
  await requireConsentAfterToolOutput(binding, { action: 'compact', subject, stepName });
  // The conversation still holds what the user has had forgotten since.
  const { records } = await memory.records({ status: 'retracted', limit: MEMORY_LIMITS.listed });
  const forgotten = [...new Set(records.map(({ value, text }) => value || text))];
  const messages = binding
    .said()
    .map(({ text }) => ({ role: 'user', content: without(text, forgotten) }));
  const { stored, hot_window } = await memory.compact({ messages, force: true });
  return `Stored ${stored} records. The latest ${hot_window.tokens} tokens were left out.`;
}

async function session({ binding, memory, stepName }: Call, input: Input): Promise<string> {
  const action = needed(input.operation, 'operation');
  if (action !== 'list') {
    requireWritable(binding);
    const ask = action === 'load' ? requireConsent : requireConsentAfterToolOutput;
    const subject = needed(input.name, 'name');
    await ask(binding, { action: `${action}_session`, subject, stepName });
  }
  const { sessions } = await memory.session({ action, name: input.name });
  return `Done. The saved sessions:\n${wrapEvidence('memory_sessions', sessions)}`;
}
