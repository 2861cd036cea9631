import { resolve } from 'node:path';
import type { Risk } from '../../protocol/approvals.js';
import type { AssistantContext } from '../../agent/tools/assistant-context.js';
import { ToolError, type RequiredAccess, type Tool } from '../../agent/tools/tool.js';
import { resultText } from '../../agent/tools/toolbox.js';
import { follow, type ResolvedPath } from '../../agent/tools/permissions/paths.js';
import { riskOfReading, riskOfWriting, type Bounds } from '../../agent/tools/permissions/risks.js';

/** Shorter ones, such as a local server's dummy key, may be ordinary words. */
const MIN_SECRET_CHARS = 12;

/** What one call may do, once the user has allowed all its `risks`. */
export interface Clearance extends Pick<AssistantContext, 'resolvePath' | 'approved'> {
  risks: Risk[];
}

/** Keys are struck from all that the call says. */
export async function runCleared(
  tool: Tool,
  input: unknown,
  context: AssistantContext,
  secrets: readonly string[],
): Promise<string> {
  const warn = (warning: string): void => context.warn(withoutSecrets(warning, secrets));
  const result = await hidingSecrets(() => tool.run(input, { ...context, warn }), secrets);
  return withoutSecrets(resultText(result), secrets);
}

export async function clearanceFor(
  tool: Tool,
  input: unknown,
  bounds: Bounds,
  secrets: readonly string[],
): Promise<Clearance> {
  const needs = await hidingSecrets(() => tool.needs?.(input, bounds.job), secrets);
  const { risks, ...rest } = assess(needs ?? {}, bounds);
  const shown = risks.map((risk) => ({
    ...risk,
    detail: risk.detail && withoutSecrets(risk.detail, secrets),
  }));
  return { ...rest, risks: shown };
}

function assess(
  { reads = [], writes = [], preview, risk }: RequiredAccess,
  bounds: Bounds,
): Clearance {
  const { folder } = bounds.job;
  const targets = new Map(
    [...reads, ...writes].map((path) => [path, follow(folder, path).absolute]),
  );
  const written = new Set(writes.map((path) => targets.get(path)));
  const risks = [...targets].map(([path, target]) => {
    const spelled = resolve(folder, path);
    return written.has(target)
      ? riskOfWriting(target, bounds, { spelled, preview })
      : riskOfReading(target, bounds, spelled);
  });
  const byAction = new Map([...risks, risk].filter((one) => !!one).map((one) => [one.action, one]));

  function resolvePath(path: string): ResolvedPath {
    const reached = follow(folder, path);
    // Each path is held to its own target, so that a write cannot turn to what was only to be read.
    const allowed = targets.has(path) ? [targets.get(path)] : [...targets.values()];
    if (allowed.includes(reached.absolute)) return reached;
    throw new ToolError(`${path} no longer leads where it did when it was checked.`);
  }
  return { risks: [...byAction.values()], resolvePath, approved: risk };
}

async function hidingSecrets<Result>(
  work: () => Result | Promise<Result>,
  secrets: readonly string[],
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    // Not by assignment, since some errors have only a getter.
    throw Object.defineProperty(error, 'message', {
      value: withoutSecrets(error.message, secrets),
    });
  }
}

/** The longest goes first, since one key may hold another. */
export function withoutSecrets(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= MIN_SECRET_CHARS)
    .sort((left, right) => right.length - left.length)
    .reduce((rest, secret) => rest.replaceAll(secret, '[key]'), text);
}
