import { problemIn } from '../../../protocol/goal/inputs.js';
import type { SettleTurn } from '../../../protocol/goal/messages.js';
import { Writeback } from '../../../protocol/goal/writeback.js';
import { objectIn } from '../../../agent/model/json-reply.js';
import { withoutSecrets } from '../../../actors/skills/clearance.js';
import { headAndTail } from '../../../agent/tools/code/result.js';
import type { ProgramOptions } from '../../../agent/tools/program.js';
import { runToEnd, shellCommand } from '../../../agent/tools/shell/command.js';
import { ToolError } from '../../../agent/tools/tool.js';

const CHECK_TIME_LIMIT_MS = 30 * 60_000;
const MAX_CHECK_OUTPUT_CHARS = 1200;

export type Findings = Pick<SettleTurn, 'writeback' | 'problem' | 'passed_check'>;

const HAS_OUTCOME = {
  safeParse: (value: unknown) => ({
    data: value instanceof Object && 'outcome' in value ? value : undefined,
  }),
};

export function writebackIn(reply: string): Findings {
  // The prose before it may hold any number of braces.
  const last = [...reply.matchAll(/\{\s*["']?(outcome|summary)\b/g)].at(-1)?.index ?? 0;
  const found = objectIn(reply.slice(last), HAS_OUTCOME) ?? objectIn(reply, HAS_OUTCOME);
  if (!found) {
    const advice = 'Its changes stand, so see what is left to do.';
    return { problem: `The reply did not end with the JSON object of writeback.reply. ${advice}` };
  }
  const parsed = Writeback.safeParse(found);
  if (parsed.success) return { writeback: parsed.data };
  return { problem: `The writeback is not well formed. ${problemIn(parsed.error)}` };
}

export async function runCheck(
  command: string,
  options: Omit<ProgramOptions, 'timeLimitMs'>,
  secrets: string[],
): Promise<Findings> {
  try {
    await runToEnd(shellCommand(command), { ...options, timeLimitMs: CHECK_TIME_LIMIT_MS });
    return { passed_check: command };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    const output = headAndTail(withoutSecrets(error.message, secrets), MAX_CHECK_OUTPUT_CHARS);
    return { problem: `The check failed. ${output}` };
  }
}
