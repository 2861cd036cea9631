import { Account } from '../../agent/loop/account.js';
import { NO_CAP } from '../../agent/loop/cost-cap.js';
import { askCheapUrgently, replyOrThrow } from '../../agent/model/helper.js';
import type { Model } from '../../agent/model/model.js';
import { clip } from '../../agent/text/clip.js';
import { wrapEvidence } from '../../agent/text/evidence.js';
import { follow } from '../../agent/tools/permissions/paths.js';
import type { ToolContext } from '../../agent/tools/tool.js';
import { Toolbox } from '../../agent/tools/toolbox.js';
import { partsOf, splitScope } from '../../protocol/address.js';
import { refTo } from '../../protocol/contract.js';
import type { OpenTurn, Turn } from '../../protocol/conversation.js';
import { skillContract } from '../../protocol/skills.js';
import { compactorContract } from '../../protocol/team.js';
import type { ActorContext } from '../../runtime/actor.js';
import type { AskCheap } from '../memory/conversation/index.js';
import { readCatalogue } from '../skills/actor.js';
import { withoutSecrets } from '../skills/gate.js';
import { localTime } from '../skills/opening.js';
import type { SkillServices } from '../skills/run.js';
import { LEARN_STEP, namedFiles } from './layout.js';
import { takeTurn } from './turn.js';

/** For all the files of a message together. */
const MAX_SHOWN_CHARS = 16_000;
const MIN_SHOWN_CHARS = 200;
/** `read_file` adds a line or two that say how to read on. */
const FRAME_CHARS = 500;

const HEADING = 'The user attached these files. Each may be read further at its path.';

export type Answerer = (turn: OpenTurn, context: ActorContext) => Promise<Turn>;

/** Answers a chat's turn with the root skill, the user's own memory and the files that they named. */
export function answerer(services: SkillServices, learningModel?: Model): Answerer {
  return async (turn, context) => {
    // What the user named earlier in the conversation can still be read.
    const readable = [...(turn.site.readable ?? []), ...(await namedFiles(context.keyspace))];
    const job = { ...turn.site, readable: [...new Set(readable)] };
    const { root, skills } = await readCatalogue(context.files, job.catalogue);
    const skill = skills.find(({ name }) => name === root);
    const { model, windowTokens } = services.modelFor(skill?.model ?? {});
    // The members of a composed skill each see another part of the history, or none of it.
    const agent = skill?.type === 'agent' ? skill : undefined;
    const time = agent?.knowsSite ? localTime(new Date(turn.saidAt)) : undefined;
    const attached = await showFiles(turn.files, context, services);
    const { scope } = partsOf(context.self);

    return takeTurn(
      { ...turn, attached, time },
      {
        context,
        account: new Account(NO_CAP),
        // A resumed turn must summarise the same turns, whatever model is set by then.
        windowTokens: await context.step('window', 'read', () => windowTokens),
        compactor: refTo(compactorContract, scope, 'history'),
        memory: {
          address: job.memory,
          mode: 'on',
          ask: asStep(learningModel ?? model, context),
          originOf: (number) => `${splitScope(scope).name}.${number}`,
        },
        maxHistoryTokens: agent?.maxHistoryTokens,
        keepsAdditions: agent !== undefined,
        reply(prompt, attempt) {
          const name = `reply-${attempt}`;
          const call = { site: job, skill: root, ...prompt, streams: true };
          // Stored with the skill's message, the history would be stored again at each turn.
          return context.ask(name, context.child(name, skillContract), call, { derived: true });
        },
      },
    );
  };
}

/** A failure is journaled too, so that a resumed turn is the same turn. */
function asStep(model: Model, { step }: ActorContext): AskCheap {
  return (messages, call) =>
    step(call ? `${LEARN_STEP}-${call}` : LEARN_STEP, 'read', (signal) =>
      askCheapUrgently(model, messages, signal),
    ).then(replyOrThrow);
}

/** The start of each file, as `read_file` gives it. */
async function showFiles(
  paths: string[],
  { step }: ActorContext,
  services: SkillServices,
): Promise<string | undefined> {
  if (paths.length === 0) return undefined;
  const { readFile } = await import('../../agent/tools/files/read-file.js');
  const reader = new Toolbox([readFile]);
  const maxChars = Math.max(Math.floor(MAX_SHOWN_CHARS / paths.length), MIN_SHOWN_CHARS);

  async function read(path: string, signal: AbortSignal): Promise<string> {
    const context = { workspace: follow('/', path).workspace, signal } as ToolContext;
    const { text } = await reader.run(readFile.name, { path, max_chars: maxChars }, context);
    return clip(withoutSecrets(text, services.secrets), maxChars + FRAME_CHARS);
  }

  const items = [];
  for (const [index, path] of paths.entries()) {
    items.push({ path, text: await step(`file-${index}`, 'read', (signal) => read(path, signal)) });
  }
  return `${HEADING}\n${wrapEvidence('files', items)}`;
}
