// The wire formats: OpenAI's chat completions and responses, and Anthropic's messages. Each
// implements `Api`, which writes a request and reads a reply.
import type { Endpoint } from '../endpoint.js';
import type { Fields } from '../json.js';
import type { ModelRequest } from '../model.js';
import type { Route } from '../transport.js';

/** What one server has shown that it takes. */
export interface Dialect {
  /** Whether to ask for a stream. Until the server says, the call and the API decide. */
  streams?: boolean;
  /** Fields that it refuses, and that a request can do without. */
  omitted: readonly string[];
  /** Fields that it demands of every earlier reply, also of one that another model gave. */
  demanded: readonly string[];
  /** Whether a call's id must be nine letters and digits, as at Mistral. */
  shortIds?: boolean;
  /** Replaces an output limit that Lilith chose, and that was too high. */
  maxOutputTokens?: number;
}

export interface WriteContext {
  endpoint: Endpoint;
  dialect: Dialect;
  stream: boolean;
}

/** A reply in no API's format, before it is repaired. */
export interface RawReply {
  /** Without reasoning. */
  text: string;
  calls: Fields[];
  /** Why it ended, in the provider's words. */
  finish: string;
  /** JSON text of what the provider wants back with it. */
  extra?: string;
}

/** Adds the events of a stream up to the body that a plain request would have got. */
export interface Draft {
  add(event: Fields): void;
  /** The text so far, in any shape that `readContent` takes. */
  readonly content: unknown;
  /** `finished` has the whole reply, and `closed` its usage too, so that nothing more is to come. */
  readonly state: 'open' | 'finished' | 'closed';
  /** The server said `[DONE]`. */
  end?(): void;
  body(): Fields;
}

/** All that differs between the APIs. Nothing outside this folder knows their formats. */
export interface Api extends Route {
  /** Whether to ask for a stream when nobody listens to it. */
  prefersStream: boolean;
  /** Fields that Lilith adds of its own accord, and a server may refuse. */
  optionalFields: readonly string[];
  write(request: ModelRequest, writing: WriteContext): Fields;
  /** The error that a body with a status of success holds, if it is no reply. */
  errorIn(body: Fields): unknown;
  /** `sent` is the request's body. */
  read(body: Fields, sent: Fields): RawReply;
  newDraft(): Draft;
}
