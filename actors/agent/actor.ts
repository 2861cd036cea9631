// The role behind the library's `runAgent`: an agent with a program's own instructions and tools.
import { agentContract, type AgentOrder, type AgentReply } from '../../protocol/agent.js';
import { fingerprint } from '../../protocol/codec.js';
import { defineActor, type Actor } from '../../runtime/actor.js';
import { Suspended } from '../../runtime/errors.js';
import { Account } from '../../agent/loop/account.js';
import { NO_CAP } from '../../agent/loop/cost-cap.js';
import { runAgent, type AgentServices } from '../../agent/loop/index.js';
import { withMaxToolCalls, type AgentSpec, type Budget } from '../../agent/loop/spec.js';

const BUDGET: Budget = { maxToolCalls: 25, warnAt: 15 };

/** Runs the one agent loop with the instructions and tools that a program chose. */
export function createEmbeddedAgent(services: AgentServices): Actor<AgentOrder, AgentReply> {
  return defineActor({
    ...agentContract,

    async receive(order, context): Promise<AgentReply> {
      const lacking = order.tools.filter((name) => !services.toolbox.names.includes(name));
      if (lacking.length > 0) {
        throw new Suspended('needs', `This run began with ${lacking.join(', ')}, and needs it.`);
      }
      const spec: AgentSpec = {
        instructions: order.instructions,
        style: 'conversation',
        tools: services.toolbox.only(order.tools).specs(),
        budget: withMaxToolCalls(BUDGET, order.maxToolCalls),
        windowTokens: order.windowTokens,
      };
      const workspace = services.openWorkspace(context, []);
      const account = new Account(NO_CAP);
      try {
        const environment = { ...services, context, workspace, account };
        const result = await runAgent(spec, { goal: order.task }, environment);
        return {
          ...account.effort(),
          isDone: result.kind === 'replied',
          text: result.kind === 'replied' ? result.text : result.cause,
          taskFingerprint: fingerprint(order.task),
        };
      } finally {
        await workspace.close();
      }
    },
  });
}
