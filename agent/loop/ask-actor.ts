import { z } from 'zod';
import { partsOf } from '../../protocol/address.js';
import { fingerprint } from '../../protocol/codec.js';
import { refTo, type ActorRef, type Contract } from '../../protocol/contract.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { AskActor } from '../tools/tool.js';

const FITS_AN_ADDRESS = /^[\w.-]{1,200}$/;

/** A plugin's actor, or its role. */
type Named = string | { role: string };

export function roleOf(actor: Named): string {
  return typeof actor === 'string' ? actor : actor.role;
}

/** The actor checks its own message and reply. */
function contractOf(actor: Named): Contract {
  return { role: roleOf(actor), accepts: z.unknown(), replies: z.unknown() };
}

/** `id` may be any text, such as an e-mail address. */
export function pluginActorIn(scope: string, actor: Named, id: string): ActorRef {
  return refTo(contractOf(actor), scope, FITS_AN_ADDRESS.test(id) ? id : fingerprint(id));
}

/** A tool's asks are steps of its caller, numbered in the order in which the tool makes them. */
export function askFromTool(context: ActorContext, stepName: string): AskActor {
  let count = 0;
  return (actor, body, { id } = {}) => {
    const name = `${stepName}/ask-${count++}`;
    const to =
      id === undefined
        ? context.child(name, contractOf(actor))
        : pluginActorIn(partsOf(context.self).scope, actor, id);
    // The actor checks its reply against the schema that gives the caller its type.
    return context.ask(name, to, body) as Promise<never>;
  };
}
