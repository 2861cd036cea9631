import { z } from 'zod';
import {
  MAX_DELEGATION_CHARS,
  subAgentContract,
  type Delegation,
} from '../../protocol/delegation.js';
import { SubAgentKind } from '../../protocol/team.js';
import type { ActorContext } from '../../runtime/actor.js';
import { AskFailed } from '../../runtime/errors.js';
import { defineTool, ToolError, type Tool } from '../../agent/tools/tool.js';
import { usedUntilFailure } from '../../agent/loop/paid.js';
import { subAgentStepName } from '../../agent/loop/step-names.js';
import { clip } from '../../agent/text/clip.js';
import { specOf } from '../../agent/tools/toolbox.js';
import { explainLinks } from '../../agent/tools/web/links.js';
import { copyInto, readContents, storeContents } from '../../agent/loop/workspaces/contents.js';
import type { DurableWorkspace } from '../../agent/loop/workspaces/workspaces.js';
import { SPAWN_TOOL } from './kinds.js';

const MAX_PATH_LIST_CHARS = 200;

const SPAWN = {
  name: SPAWN_TOOL,
  description:
    'Hand a self-contained part of the work to an agent with a fresh context and a copy of your ' +
    'files, and get its short report. Several calls in one reply run in parallel.',
  input: z.object({
    kind: SubAgentKind,
    task: z.string().trim().min(1).max(MAX_DELEGATION_CHARS).describe('All that it needs to know'),
    allow_write: z.boolean().default(false).describe('Let it write files into your workspace'),
  }),
};

export const SPAWN_SPEC = specOf(SPAWN);

interface Parent extends Pick<Delegation, 'profile' | 'payer'> {
  context: ActorContext;
  workspace: DurableWorkspace;
  /** What a node must offer to run the child. */
  needs: string[];
}

/** The child's address and message follow from the call's step, so a restart finds the same child. */
export function spawnTool(parent: Parent): Tool {
  const { context, workspace, needs, profile, payer } = parent;
  // Spawns that run together see the same files, and reading those once spares the memory.
  let listing: Promise<string | null> | undefined;
  const listFiles = (): Promise<string | null> =>
    (listing ??= workspace
      .contents()
      .then((contents) => storeContents(context.files, contents))
      .finally(() => (listing = undefined)));

  return defineTool({
    ...SPAWN,
    effect: 'read',
    changesFiles: ({ allow_write }) => allow_write,

    async run({ kind, task, allow_write }, call): Promise<string> {
      const { stepName, workspace, include, warn } = call;
      const name = subAgentStepName(stepName);
      const files = await listFiles();
      const explained = explainLinks(task, call);
      const brief = explained.length <= MAX_DELEGATION_CHARS ? explained : task;
      const delegation = { kind, task: brief, mayWrite: allow_write, files, profile, payer };
      const child = context.child(name, subAgentContract);
      const findings = await context
        .ask(name, child, delegation, { needs })
        .catch(async (error: unknown) => {
          if (!(error instanceof AskFailed)) throw error;
          include(await usedUntilFailure(context, name, child.address));
          warn(`A sub-agent crashed. ${error.message}`);
          throw error;
        });
      include(findings);
      const written = await readContents(context.files, findings.files);
      const text = findings.text + noteOn(await copyInto(workspace, context.files, written));
      if (!findings.isDone) throw new ToolError(text);
      return text;
    },
  });
}

function noteOn(leftOut: string[]): string {
  if (leftOut.length === 0) return '';
  const paths = clip(leftOut.join(', '), MAX_PATH_LIST_CHARS);
  return `\n[These files of its could not be copied into your workspace: ${paths}]`;
}
