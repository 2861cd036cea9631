import type { ApprovalState, Risk } from '../../protocol/approvals.js';
import { awaitApproval } from '../approvals/wait.js';
import type { CallContext } from '../loop/call-context.js';
import { RefusedCall, ToolError, type Tool } from '../tools/tool.js';
import { follow, type Reach } from './paths.js';
import type { AssistantMemory } from './remembering.js';
import { riskOfReading, riskOfWriting } from './risks.js';
import type { SkillRun } from './run.js';
import type { AssistantTool, Needs } from './tool.js';

/** Shorter ones, such as a local server's dummy key, may be ordinary words. */
const MIN_SECRET_CHARS = 12;

const REFUSALS: Record<Exclude<ApprovalState, 'allowed' | 'pending'>, string> = {
  denied: 'The user denied it. Do not try another way to do the same.',
  unattended: 'It was denied, since nobody is there to approve it. `lilith chat` can ask.',
  withdrawn: 'Its approval was withdrawn.',
};

/** Lets a tool run only once all that it needs is allowed, and reach only that. */
export function gated(
  tool: AssistantTool,
  run: SkillRun,
  memory: AssistantMemory,
): Tool<unknown, CallContext> {
  const { site } = run.call;
  /** By step: the real paths that the call may reach. */
  const cleared = new Map<string, Set<string>>();

  return {
    ...tool,

    async prepare(input, stepName): Promise<void> {
      const needs = (await tool.needs?.(input, site)) ?? {};
      const { paths, risks } = assess(needs, run);
      for (const risk of risks) {
        const state = await awaitApproval(run, { stepName, tool: tool.name, risk });
        if (state === 'allowed') continue;
        const why = REFUSALS[state as keyof typeof REFUSALS];
        throw new RefusedCall(`${JSON.stringify(risk.action)} needs approval. ${why}`);
      }
      cleared.set(stepName, paths);
    },

    async run(input, context): Promise<string> {
      const paths = cleared.get(context.stepName);
      if (!paths) throw new Error(`${tool.name} was not cleared to run`);
      function reach(path: string): Reach {
        const reached = follow(site.folder, path);
        if (paths?.has(reached.absolute)) return reached;
        throw new ToolError(`${path} no longer leads where it did when it was checked.`);
      }
      try {
        const full = { ...context, site, reach, actor: run.context, memory };
        return withoutSecrets(await tool.run(input, full), run);
      } catch (error) {
        if (error instanceof ToolError) error.message = withoutSecrets(error.message, run);
        throw error;
      }
    },
  };
}

function assess(needs: Needs, run: SkillRun): { paths: Set<string>; risks: Risk[] } {
  const { call, services, ownFolder = call.site.folder } = run;
  const bounds = { site: call.site, home: services.home };
  const ownBounds = { ...bounds, site: { ...call.site, folder: ownFolder } };
  const real = (paths: string[] = []): string[] => [
    ...new Set(paths.map((path) => follow(call.site.folder, path).absolute)),
  ];
  const writes = real(needs.writes);
  const reads = real(needs.reads).filter((path) => !writes.includes(path));
  const risks = [
    ...reads.map((path) => riskOfReading(path, ownBounds) && riskOfReading(path, bounds)),
    ...writes.map((path) => riskOfWriting(path, bounds, needs.preview)),
    needs.risk,
  ];
  return { paths: new Set([...reads, ...writes]), risks: risks.filter((risk) => !!risk) };
}

export function withoutSecrets(text: string, { services }: Pick<SkillRun, 'services'>): string {
  return services.secrets
    .filter((secret) => secret.length >= MIN_SECRET_CHARS)
    .reduce((rest, secret) => rest.replaceAll(secret, '[key]'), text);
}
