import type { Decision, Terms } from '../decision/shape.js';
import { capsuleOf, type Capsule } from './summary.js';

export const SAME_AS_ACTION = 'action.primary_action';

type SelectedTodo = NonNullable<Terms['action']['selected_todo']>;

/** The signed part of an envelope. */
export interface Body extends Omit<Terms, 'action'> {
  action: Omit<Terms['action'], 'selected_todo'> & {
    selected_todo?: Omit<SelectedTodo, 'text'> & { text?: string; text_ref?: string };
  };
  contract_capsule: Capsule;
}

/** Says each thing once, and cuts nothing. */
export function project(decision: Decision): Body {
  const { primary_action, selected_todo } = decision.action;
  const isRepeated = selected_todo?.text === primary_action;
  const body = {
    agent_id: decision.agent_id,
    decision: decision.decision,
    should_run: decision.should_run,
    effective_action: decision.effective_action,
    state: decision.state,
    objective: decision.objective,
    action: {
      ...decision.action,
      selected_todo: isRepeated
        ? { ...selected_todo, text: undefined, text_ref: SAME_AS_ACTION }
        : selected_todo,
    },
    user: decision.user,
    required_reads: decision.required_reads,
    replan_action_packet: decision.replan_action_packet,
    boundary: decision.boundary,
    execution_policy: decision.execution_policy,
    scheduler: decision.scheduler,
    response_plan: decision.response_plan,
    writeback: decision.writeback,
  };
  return { ...body, contract_capsule: capsuleOf(decision.action_packet, body) };
}
