import { z } from 'zod';
import { partsOf } from '../../protocol/address.js';
import { refTo } from '../../protocol/contract.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { AskActor } from './tool.js';

/** A tool's asks are steps of its caller, numbered in the order in which the tool makes them. */
export function askFromTool(context: ActorContext, stepName: string): AskActor {
  let count = 0;
  return (role, body, { id } = {}) => {
    const name = `${stepName}/ask-${count++}`;
    const contract = { role, accepts: z.unknown(), replies: z.unknown() };
    const actor =
      id === undefined
        ? context.child(name, contract)
        : refTo(contract, partsOf(context.self).scope, id);
    return context.ask(name, actor, body);
  };
}
