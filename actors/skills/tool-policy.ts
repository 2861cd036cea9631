import type { AgentSkill } from '../../protocol/skills.js';
import { Cancelled, Suspended } from '../../runtime/errors.js';
import { RefusedCall, ToolError, type Tool } from '../../agent/tools/tool.js';
import type { ContextWithMemory } from '../memory/tools/binding.js';
import { isAmong, isDangerous } from '../../agent/tools/permissions/commands.js';
import { SHELL } from './names.js';
import type { SkillRun } from './run.js';

/** A tool as one skill holds it: with that skill's commands, timeout and retries. */
export function withPolicy(tool: Tool, skill: AgentSkill, run: SkillRun): Tool {
  const { toolTimeoutSeconds: seconds, toolRetries = 0 } = skill;
  const once = (input: unknown, context: ContextWithMemory): unknown =>
    seconds === undefined ? tool.run(input, context) : runTimed(tool, input, context, seconds);

  return {
    ...tool,

    needs(input, job) {
      const { command } = input as { command?: string };
      if (tool.name === SHELL && command) checkCommand(command, skill, run);
      return tool.needs?.(input, job) ?? {};
    },

    async run(input, context: ContextWithMemory): Promise<unknown> {
      const retries = tool.effect === 'read' && !tool.changesFiles?.(input) ? toolRetries : 0;
      for (let retry = 0; ; retry++) {
        const stepName = retry === 0 ? context.stepName : `${context.stepName}/retry-${retry}`;
        try {
          return await once(input, { ...context, stepName });
        } catch (error) {
          const isFinal = [RefusedCall, Suspended, Cancelled].some((kind) => error instanceof kind);
          if (retry >= retries || isFinal || context.signal.aborted) throw error;
        }
      }
    },
  };
}

function checkCommand(command: string, { commands }: AgentSkill, { spending }: SkillRun): void {
  if (commands && !isAmong(command, commands)) {
    throw new RefusedCall(
      `You may run only these commands, one at a time: ${commands.join(', ')}.`,
    );
  }
  if (spending.left()?.blocksDangerousCommands && isDangerous(command)) {
    throw new RefusedCall('Dangerous commands are blocked. Do not try another way to do the same.');
  }
}

/** The gate's approvals come before this. The clock stops for one that the tool itself asks for. */
async function runTimed(
  tool: Tool,
  input: unknown,
  context: ContextWithMemory,
  seconds: number,
): Promise<unknown> {
  const late = new AbortController();
  const expired = new Promise<never>((_, reject) => {
    late.signal.onabort = () => reject(late.signal.reason as Error);
  });
  const doubt = tool.effect === 'write' ? ' It may have done a part of its work.' : '';
  const expire = (): void =>
    late.abort(new ToolError(`${tool.name} was stopped after ${seconds} s.${doubt}`));
  let timer = setTimeout(expire, seconds * 1000);

  async function untimed(wait: Promise<boolean>): Promise<boolean> {
    clearTimeout(timer);
    const isAllowed = await wait;
    timer = setTimeout(expire, seconds * 1000);
    return isAllowed;
  }
  const memory: ContextWithMemory['memory'] = {
    ...context.memory,
    isAllowed: (question) => untimed(context.memory.isAllowed(question)),
    consent: (request) => untimed(context.memory.consent(request)),
  };
  const signal = AbortSignal.any([context.signal, late.signal]);
  const timed = { ...context, signal, memory };
  try {
    return await Promise.race([expired, tool.run(input, timed)]);
  } finally {
    clearTimeout(timer);
  }
}
