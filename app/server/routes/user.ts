import { isUtf8 } from 'node:buffer';
import type { Context } from 'hono';
import { z } from 'zod';
import { UserName } from '../../../protocol/memory/index.js';
import { check } from '../body.js';
import { HttpError } from '../errors.js';

export const DEFAULT_USER = 'default';
const OPEN_WEBUI_HEADER = 'X-OpenWebUI-User-Id';

export const namedUser = { user: UserName };

/** For routes whose clients may know of no users. */
export const optionalUser = { user: UserName.default(DEFAULT_USER) };

/** What the operator has said of the server's users. */
export interface Users {
  /** Whose memory a request uses if it names nobody. */
  user?: string;
  /** A header that names the user. A proxy sets it, so it counts before what the client says. */
  userHeader?: string;
}

/** Whose memory a request uses, if anything says so. `inFields` is the name in its own fields. */
export function userOf(context: Context, users: Users, inFields?: string): string | undefined {
  return (
    nameIn(context, users.userHeader) ??
    inFields ??
    nameIn(context, OPEN_WEBUI_HEADER) ??
    users.user
  );
}

/** The user of a memory route. Where the operator's header names one, it acts on no other. */
export function signedIn(context: Context, { userHeader }: Users, named: unknown): unknown {
  const user = nameIn(context, userHeader) ?? named;
  if (named === undefined || named === user) return user;
  const message = `The field user and the header ${userHeader} name different users. Leave the field out.`;
  throw new HttpError(403, 'forbidden_user', message);
}

function nameIn(context: Context, header: string | undefined): string | undefined {
  const value = header && context.req.header(header);
  if (!header || !value) return undefined;
  // Node reads a header as Latin-1, and a name must be the same user here as in a body.
  const bytes = Buffer.from(value, 'latin1');
  const name = isUtf8(bytes) ? bytes.toString() : value;
  return check(z.object({ [header]: UserName }), { [header]: name })[header];
}

export function noUser({ userHeader = OPEN_WEBUI_HEADER }: Users): HttpError {
  const message =
    `The request does not say whose memory to use. Send the field user or the header ${userHeader}, ` +
    'or set memory_mode to off. In Open WebUI, set ENABLE_FORWARD_USER_INFO_HEADERS=true. ' +
    'For another header, start the server with --user-header NAME. If it is for one person, ' +
    `start it with --user NAME; --user ${DEFAULT_USER} keeps what was stored with no name.`;
  return new HttpError(400, 'no_user', message);
}
