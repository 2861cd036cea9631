// The routes of the HTTP API. Each is declared once, and that both checks its requests and
// describes it in OpenAPI.
import type { OpenAPIHono, RouteConfig } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { z } from 'zod';
import type { Fields } from '../../../agent/model/json.js';
import { check, readBody } from '../body.js';
import { ErrorBody, invalid, withinSeconds } from '../errors.js';

const DEFAULT_MAX_BODY_MIB = 1;
const DEADLINE_SECONDS = { usual: 30, bulk: 600 };

/** Only these are numbers in a query string, so that a user called 7 stays text. */
const NUMBER_PARAMETERS = new Set(['limit', 'offset']);

interface Description<Request extends z.ZodObject, Reply extends z.ZodType> {
  method: 'get' | 'post' | 'delete';
  /** A part in braces is a field of the request. */
  path: string;
  summary: string;
  /** The JSON body of a POST, and otherwise the query string. */
  request: Request;
  reply: Reply;
  /** Default: `ErrorBody`. */
  error?: z.ZodType;
  status?: 200 | 201;
  maxBodyMiB?: number;
  /** Whether its work grows with the memory or the body, so that it needs longer. */
  isBulk?: boolean;
  /** Whether the reply may be a stream of events instead. */
  streams?: boolean;
}

/** Adds the routes of one topic, each to the server and to its OpenAPI description. */
export class Routes {
  constructor(
    private readonly app: OpenAPIHono,
    private readonly topic: string,
    /** Decides a request's `user`, given the one in its own fields. */
    private readonly userFor?: (context: Context, named: unknown) => unknown,
  ) {}

  /** A route that refuses fields it does not know, and replies with JSON. */
  json<Request extends z.ZodObject, Reply extends z.ZodType>(
    route: Description<Request, Reply>,
    answer: (request: z.output<Request>) => z.output<Reply> | Promise<z.output<Reply>>,
  ): void {
    const request = route.request.strict();
    const seconds = route.isBulk ? DEADLINE_SECONDS.bulk : DEADLINE_SECONDS.usual;
    this.raw({ ...route, request }, async (context, body) => {
      const given = fieldsOf(context, body);
      if (this.userFor) given.user = this.userFor(context, given.user);
      const fields = check(request, given) as z.output<Request>;
      const reply = await withinSeconds(seconds, answer(fields));
      return context.json(reply as object, route.status);
    });
  }

  /** A route that checks its own request and makes its own response. */
  raw(
    route: Description<z.ZodObject, z.ZodType>,
    handle: (context: Context, body: Fields) => Promise<Response>,
  ): void {
    const { method, path, maxBodyMiB = DEFAULT_MAX_BODY_MIB } = route;
    this.app.openAPIRegistry.registerPath({ ...describe(route), tags: [this.topic] });
    this.app.on(method, path.replace(/\{(\w+)\}/g, ':$1'), async (context) =>
      handle(context, await readBody(context, maxBodyMiB)),
    );
  }
}

/** Nothing that was sent is passed over: `?user=` on a POST must not reach the default user. */
function fieldsOf(context: Context, body: Fields): Fields {
  const query = Object.entries(context.req.queries()).flatMap(([name, values]) =>
    values.map((text) => [name, parameter(name, text)] as const),
  );
  const inPath = Object.entries(context.req.param());
  const fields = new Map<string, unknown>();
  // Clients in many languages write null for a field that they leave out.
  const given = Object.entries(body).filter(([, value]) => value !== null);
  for (const [name, value] of [...inPath, ...query, ...given]) {
    if (fields.has(name) && fields.get(name) !== value) throw invalid(`${name}: Given twice`);
    fields.set(name, value);
  }
  return Object.fromEntries(fields);
}

function parameter(name: string, text: string): unknown {
  return NUMBER_PARAMETERS.has(name) && /^-?\d+$/.test(text) ? Number(text) : text;
}

function describe(route: Description<z.ZodObject, z.ZodType>): RouteConfig {
  const { method, path, summary, request, reply, error = ErrorBody, status = 200 } = route;
  const inPath = Object.keys(request.shape).filter((name) => path.includes(`{${name}}`));
  const mask: object = Object.fromEntries(inPath.map((name) => [name, true]));
  const rest = request.omit(mask);
  const body = { required: !rest.safeParse({}).success, content: json(rest) };
  const events = route.streams && { 'text/event-stream': { schema: z.string() } };
  return {
    method,
    path,
    summary,
    request: {
      params: request.pick(mask),
      ...(method === 'post' ? { body } : { query: rest }),
    },
    responses: {
      [status]: { description: 'Done', content: { ...json(reply), ...events } },
      '4XX': { description: 'Refused', content: json(error) },
      '5XX': { description: 'Failed', content: json(error) },
    },
  };
}

function json<Schema>(schema: Schema): { 'application/json': { schema: Schema } } {
  return { 'application/json': { schema } };
}
