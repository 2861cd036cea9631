import { agentContract, type AgentOrder, type AgentReply } from '../../protocol/agent.js';
import { fingerprint } from '../../protocol/codec.js';
import { defineActor, type Actor } from '../../runtime/actor.js';
import { Suspended } from '../../runtime/errors.js';
import { Account } from '../../agent/loop/account.js';
import { NO_CAP } from '../../agent/loop/cost-cap.js';
import { assembleAgent, type AgentServices } from '../../agent/loop/assemble.js';
import { budgetFor } from '../../agent/loop/budget.js';
import { runLoop } from '../../agent/loop/loop.js';
import { FOR_A_CONVERSATION } from '../../agent/loop/notes.js';

/** Runs the one agent loop with the instructions and tools that a program chose. */
export function createEmbeddedAgent(services: AgentServices): Actor<AgentOrder, AgentReply> {
  return defineActor({
    ...agentContract,

    async receive(order, context): Promise<AgentReply> {
      const lacking = order.tools.filter((name) => !services.toolbox.names.includes(name));
      if (lacking.length > 0) {
        throw new Suspended('needs', `This run began with ${lacking.join(', ')}, and needs it.`);
      }
      const workspace = services.openWorkspace(context, []);
      const account = new Account(NO_CAP);
      const agent = assembleAgent({
        ...services,
        context,
        workspace,
        account,
        goal: order.task,
        opening: [
          { role: 'system', text: order.instructions },
          { role: 'user', text: order.task },
        ],
        budget: budgetFor(2, order.maxToolCalls),
        tools: services.toolbox.only(order.tools).specs(),
        windowTokens: order.windowTokens,
      });
      try {
        const ending = await runLoop({ ...agent, wording: FOR_A_CONVERSATION });
        return {
          ...account.effort(agent.runner.calls),
          isDone: ending.kind === 'replied',
          text: ending.kind === 'replied' ? ending.text : ending.cause,
          taskFingerprint: fingerprint(order.task),
        };
      } finally {
        await workspace.close();
      }
    },
  });
}
