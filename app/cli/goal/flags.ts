import type { Command } from 'commander';
import { collect, example, natsOption, wholeNumber } from '../flags.js';

/** The goal's own schemas have the real limits. */
export const count = wholeNumber(0, 1e9);

export interface GoalOptions {
  goalId?: string;
  nats?: string;
  json?: boolean;
}

/** A command with the flags that all share. `usage` is its example, after `lilith goal`. */
export function goalCommand(
  parent: Command,
  signature: string,
  description: string,
  usage: string,
): Command {
  return parent
    .command(signature)
    .description(description)
    .addOption(natsOption())
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example(`lilith goal ${usage}`));
}

/** One that acts on a goal that exists. */
export function onGoal(...details: Parameters<typeof goalCommand>): Command {
  return goalCommand(...details).option('--goal-id <id>', "by default, this folder's goal");
}

export function group(parent: Command, name: string, description: string, usage: string): Command {
  return parent
    .command(name)
    .description(description)
    .addHelpText('after', example(`lilith goal ${usage}`));
}

/** For a flag that may be repeated, or given a list. A comma within braces belongs to its glob. */
export function commaList(text: string, earlier: string[] = []): string[] {
  const items = [''];
  let depth = 0;
  for (const character of text) {
    if (character === '{') depth++;
    if (character === '}') depth--;
    if (character === ',' && depth === 0) items.push('');
    else items[items.length - 1] += character;
  }
  const filled = items.map((item) => item.trim()).filter((item) => item !== '');
  // A flag with nothing in it is a mistake, and must not pass for an empty list.
  return [...earlier, ...(filled.length > 0 ? filled : [''])];
}

export function withScope(command: Command, byDefault: string): Command {
  const description = `paths or globs that may be written; may be repeated (default: ${byDefault})`;
  return command.option('--scope <paths>', description, commaList);
}

export function withGuards(command: Command): Command {
  return command.option('--guard <rule>', 'a rule that turns must keep; may be repeated', collect);
}

export function withFence(command: Command): Command {
  return command
    .option('--agent-id <name>', 'who does it')
    .option('--key, --idempotency-key <key>', "the lease's key")
    .option('--expected-version <n>', "the lease's present version", count);
}

export function lowerCase(text: string): string {
  return text.trim().toLowerCase().replaceAll('-', '_');
}
