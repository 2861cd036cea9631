import { InputError } from '../../protocol/errors.js';
import type { Api } from './apis/api.js';
import { MAX_WAIT_MS, statedWait } from './backoff.js';
import { AbortedError, DeadlineError, type UnavailableReason } from './errors.js';
import type { HttpReply } from './http.js';
import { fieldsOf, isFields, listOf, stringOf, tryParse, type Fields } from './json.js';

/** Only this much of an error is searched for known wording. */
const MAX_EVIDENCE_CHARS = 8000;

/** An attempt that brought no completion. Its texts may hold secrets: `quote` them. */
export interface Failure {
  /** The HTTP status, or the one that an error inside a 200 stands for. 0 if there is neither. */
  status: number;
  /** The server's own words. */
  message: string;
  /** The whole error, with its codes and details. */
  evidence: string;
  waitMs?: number;
  /** What the model wrote, when the server could not parse it and sent it back. */
  generation?: string;
  isPastDeadline?: boolean;
  /** The caller gave up after the request was sent. */
  isAborted?: boolean;
  /** The proxy's address is wrong, or it refused to pass the request on. */
  isProxyFault?: boolean;
  /** A stream said that it was done, but never why. The server may be one that never does. */
  endedWithoutReason?: boolean;
}

export type Outcome = { body: Fields; bytes: number } | { failure: Failure };

const STATUS_BY_WORDING: [RegExp, number][] = [
  [/rate.?limit|too many requests|RESOURCE_EXHAUSTED/i, 429],
  [/unexpected endpoint/i, 404],
  [/invalid_request|invalid_prompt|INVALID_ARGUMENT|BadRequest/i, 400],
];

const PROXY_REFUSAL = /^Proxy .*\(4\d\d\)/;
const NOT_A_COMPLETION = 'the reply was cut off or is not JSON';

/** These repeat the prompt or the model's words, which must not be read as the server's. */
const ECHO_FIELDS = new Set(['input', 'flagged_input', 'failed_generation']);

const utf8 = new TextDecoder();

function withoutEchoes(error: unknown): string {
  return JSON.stringify(error, (name, value: unknown) =>
    ECHO_FIELDS.has(name) ? undefined : value,
  );
}

function statusWithin(error: Fields, evidence: string): number {
  const stated = [error.code, error.status, error.status_code]
    .map((code) => (typeof code === 'object' ? 0 : Number(code)))
    .find((code) => code >= 400 && code < 600);
  return stated ?? STATUS_BY_WORDING.find(([wording]) => wording.test(evidence))?.[1] ?? 0;
}

function messageOf(error: unknown): string {
  if (typeof error === 'string') return error;
  const { message, detail, status_msg: statusMessage, param, metadata } = fieldsOf(error);
  const words = stringOf(message ?? detail ?? statusMessage) || withoutEchoes(error);
  // OpenRouter puts the upstream provider's words here.
  const upstream = stringOf(fieldsOf(metadata).raw);
  const field = words.includes(stringOf(param)) ? '' : `[${stringOf(param)}]`;
  return [words, upstream, field].filter(Boolean).join(' ');
}

/** Tells a reply from a failure, whatever the status says. */
export function outcomeOf({ status, headers, body }: HttpReply, api: Api): Outcome {
  const text = utf8.decode(body);
  // Gemini wraps its errors in an array.
  const [parsed] = listOf(tryParse(text));
  const succeeded = status >= 200 && status < 300;

  if (!isFields(parsed)) {
    // A cut completion holds the model's words, so it is no evidence of anything.
    if (succeeded) return { failure: { status: 0, message: NOT_A_COMPLETION, evidence: '' } };
    const evidence = text.slice(0, MAX_EVIDENCE_CHARS);
    return { failure: { status, message: text, evidence, waitMs: statedWait(headers, evidence) } };
  }

  const error = succeeded ? api.errorIn(parsed) : (parsed.error ?? parsed);
  if (error === undefined) return { body: parsed, bytes: body.length };

  const fields = fieldsOf(error);
  const evidence = withoutEchoes(succeeded ? error : parsed).slice(0, MAX_EVIDENCE_CHARS);
  return {
    failure: {
      status: succeeded ? statusWithin(fields, evidence) : status,
      message: messageOf(error),
      evidence,
      waitMs: statedWait(headers, evidence),
      generation: stringOf(fields.failed_generation),
    },
  };
}

/** A request that got no whole reply. */
export function failureOf(error: unknown): Failure {
  const { message, code } = fieldsOf(error);
  return {
    status: 0,
    message: stringOf(message) || stringOf(code),
    evidence: stringOf(code),
    isProxyFault: error instanceof InputError || PROXY_REFUSAL.test(stringOf(message)),
    isPastDeadline: error instanceof DeadlineError,
    isAborted: error instanceof AbortedError,
  };
}

// What a failure means is told from its status, and from the wordings that providers use.

export type Diagnosis = UnavailableReason | 'overflow' | 'garbled-call' | 'refused';

/** Builds one test from several providers' wordings. */
function anyOf(...wordings: RegExp[]): RegExp {
  return new RegExp(wordings.map(({ source }) => source).join('|'), 'i');
}

const GARBLED_CALL = anyOf(
  /tool_use_failed|output_parse_failed/,
  /error parsing tool call|failed to parse (tool call|input at pos)/,
);

const OVERFLOW = anyOf(
  /context_length_exceeded|exceed_context_size|context.?window.?exceeded/,
  /maximum (context|prompt|model) length/,
  /(exceed|greater than|longer than|larger than|overflow).{0,60}context.(window|size|length|limit)/,
  /context (window|size|length|limit).{0,30}(exceed|overflow|is only)|context length of only/,
  /(prompt|input|request|conversation|messages) (is )?too (long|large)/,
  /(input|prompt) (token count|length|tokens).{0,30}exceed|range of input length/,
  /exceeded model token limit|reduce the length of the messages|max_new_tokens. must be <=/,
  /request_too_large|too.many.(input|prompt).tokens|prompt exceeds max|tokens_limit_reached/,
);

/** "Quota" and "billing" prove nothing: per-minute limits use both words. */
const SPENT_CREDIT = anyOf(
  /insufficient.(quota|balance|credit|funds)|exceeded_current_quota|arrearage|余额不足/,
  /billing.(hard.limit|not.active)|credit balance is too low|(out of|no) credits/,
  /credits? (are |is )?(depleted|exhausted)|used all available credits|budget.{0,10}exceeded/,
  /key limit exceeded|(reached|exceeded).{0,40}(spend(ing)? (limit|cap)|API usage limit)/,
);

/** Gemini states a short wait even when the quota is daily, or is nought. */
const GEMINI_SPENT_QUOTA = /"quotaId\\?": ?\\?"\w*PerDay|limit: 0\b/;
const LONG_QUOTA = /per.(day|week|month)|\b(daily|weekly|monthly|TPD|RPD)\b/i;
const SHORT_QUOTA = /per.?(min|sec)|\b[RT]PM\b/i;

const WRONG_KEY = anyOf(
  /(invalid|incorrect|missing).(x-)?api.?key|authentication_error/,
  /api.?key.(is )?(not valid|invalid|expired)|pass a valid api key/,
);

const NO_TOOLS = anyOf(
  /(not|n't) support (tool|function)|no endpoints found that support tool/,
  /(tools?|(tool|function).(use|calling|calls))\W{0,3} (is |are )?(not (supported|enabled)|unsupported)/,
  /(unsupported|unrecognized|unknown) (param|request argument)[\w ]{0,15}\W{1,5}tools\W(?!\d)/,
  /enable-auto-tool-choice|requires --jinja/,
);

const NO_IMAGES = anyOf(
  /(not|n't) support (image|vision|multimodal)s?( input|\W*$|[."])|endpoints found that support image/,
  /image.(inputs?|url) (is |are )?(not|only) supported|unknown variant .image_url/,
  /not a multimodal model|missing data required for image input/,
);

/** Local servers send these as a 500, though only the one file is at fault. */
const BAD_MEDIA = anyOf(
  /image: unknown format|invalid image|cannot identify image|(png|jpeg|webp): invalid format/,
  /(failed to|unable to|could not|couldn't) (load|decode|process|read) (the |input )?(image|audio)/,
);

const UNKNOWN_MODEL = anyOf(
  /model.not.(found|exist|supported|available)|model_decommissioned|no models loaded/,
  /(invalid|unknown|unsupported|no such|not a valid|not a chat|unexpected).model/,
  /\bmodel\b.{0,100}(not found|does not exist)|access to (the )?model|supported (API )?model names/,
);

/** A firewall that blocks a request for what it holds answers with a page. */
const MODERATION = /moderation|flagged|content.(policy|filter)|safety|<html/i;
const WRONG_TLS = /^(ERR_SSL_WRONG_VERSION|ERR_TLS_CERT|CERT_|UNABLE_TO_|\w*SELF_SIGNED)/;

function isQuotaSpent({ evidence, waitMs }: Failure): boolean {
  if (GEMINI_SPENT_QUOTA.test(evidence)) return true;
  const renewsSoon = waitMs !== undefined && waitMs <= MAX_WAIT_MS;
  if (renewsSoon || SHORT_QUOTA.test(evidence)) return false;
  if (LONG_QUOTA.test(evidence)) return true;
  // OpenAI's words for spent credit are Gemini's for any limit.
  return /exceeded your current quota/i.test(evidence) && !/RESOURCE_EXHAUSTED/.test(evidence);
}

/** The order matters: providers send one fault under many statuses, so wording comes first. */
export function diagnose(failure: Failure): Diagnosis {
  const { status, evidence } = failure;
  if (failure.isPastDeadline) return 'timeout';
  if (status === 407 || failure.isProxyFault) return 'proxy';
  if (GARBLED_CALL.test(evidence)) return 'garbled-call';
  if (status === 402 || SPENT_CREDIT.test(evidence)) return 'credit';
  if (status === 429) {
    // A request above the per-minute token limit would fail however long it waited.
    if (/request too large/i.test(evidence)) return 'overflow';
    return isQuotaSpent(failure) ? 'credit' : 'rate-limit';
  }
  if (status === 413 || OVERFLOW.test(evidence)) return 'overflow';
  if (NO_TOOLS.test(evidence)) return 'tools';
  if (NO_IMAGES.test(evidence)) return 'images';
  if (BAD_MEDIA.test(evidence)) return 'refused';
  // Ollama's answer to `reasoning_effort`, which does not name the setting.
  if (/does not support thinking/.test(evidence)) return 'option';
  if (status === 501 || WRONG_TLS.test(evidence)) return 'url';
  if (status >= 500 || status === 408 || status === 409 || status === 425) return 'outage';

  if (WRONG_KEY.test(evidence)) return 'key';
  if (UNKNOWN_MODEL.test(evidence)) return 'model';
  if (status === 403 && MODERATION.test(evidence)) return 'refused';
  if (status === 401 || status === 403) return 'key';
  if (status === 404 || status === 410) return /\bmodel/i.test(evidence) ? 'model' : 'url';
  if (status === 405 || (status >= 300 && status < 400)) return 'url';
  return status === 0 ? 'outage' : 'refused';
}

/** In each wording, `#` stands for the figure. */
function figure(...wordings: string[]): RegExp[] {
  const number = String.raw`(\d{1,3}(?:,\d{3})+|\d+)`;
  return wordings.map((wording) => new RegExp(wording.replace('#', number), 'i'));
}

const WINDOW = figure(
  String.raw`n_ctx\W{1,4}#`,
  String.raw`(?:context|prompt|model) (?:length|size|window) (?:is only |is |of only |of |\()#`,
  String.raw`\d (?:tokens )?> #`,
  String.raw`# maximum context`,
  String.raw`(?:allowed \(|limit(?: of| is|:)? |must be <= |should be \[1, )#`,
);

const PROMPT = figure(
  String.raw`n_prompt_tokens\W{1,4}#`,
  String.raw`\(# in (?:the messages|your prompt)`,
  String.raw`(?:resulted in|contains(?: at least)?|request has|requested(?: about|:)?) #(?![\d,]* output)`,
  String.raw`(?:too long:|context limit:|given:|current length is|token count of) #`,
  String.raw`(?:token count|request|input|prompt) \((?:length )?#`,
  String.raw`# input tokens`,
);

function firstFigure(wordings: RegExp[], evidence: string): number | undefined {
  return wordings
    .map((wording) => Number(wording.exec(evidence)?.[1]?.replaceAll(',', '')))
    .find((count) => count > 0);
}

/** The token counts that an overflow error states. */
export function overflowFigures({ evidence }: Failure): { window?: number; prompt?: number } {
  // A limit in bytes or characters is not a window.
  if (!/token|context|input length|messages/i.test(evidence)) return {};
  const window = firstFigure(WINDOW, evidence);
  const prompt = firstFigure(PROMPT, evidence);
  return { ...(window && { window }), ...(prompt && { prompt }) };
}
