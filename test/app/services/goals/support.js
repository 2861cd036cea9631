import { calls, says } from '../../support/model.js';

export const writesBack = (outcome, fields) =>
  says(
    `Here {it} is.\n\`\`\`json\n${JSON.stringify({ outcome, summary: 'OK.', ...fields })}\n\`\`\``,
  );

/** An agent that makes the tool calls which `callsFor` gives for its todo, and finds all else done. */
export function worker(callsFor, plan) {
  return async ({ question, turn }) => {
    const { decision, action } = JSON.parse(question.split('\n')[0]);
    if (decision === 'autonomous_replan') return writesBack('planned', { todos: plan });
    const call = decision === 'delivery' && (await callsFor(action.primary_action))[turn];
    return call ? calls(call) : writesBack('done');
  };
}

export const write = (path) => ['write_file', { path, content: 'x' }];
