import type { OpenTurn, Turn } from '../../protocol/conversation.js';
import { skillContract, type SkillResult } from '../../protocol/skills.js';
import type { ActorContext } from '../../runtime/actor.js';
import { Account } from '../../agent/loop/account.js';
import { NO_CAP } from '../../agent/loop/cost-cap.js';
import { DOES_NOT_FIT } from '../../agent/loop/thinker.js';
import { besides } from '../memory/conversation/in-view.js';
import { readCatalogue } from '../skills/actor.js';
import { localTime } from '../skills/opening.js';
import type { SkillServices } from '../skills/run.js';
import { showFiles } from './files.js';
import { History, withAdditions, type Additions } from './history.js';
import { namedFiles } from './layout.js';
import { consultMemory, utteranceOf, type CheapModel } from './memory.js';

export type Answerer = (turn: OpenTurn, context: ActorContext) => Promise<Turn>;

/** Gives a turn to the root skill, with the history, the user's memory and the named files. */
export function answerer(services: SkillServices, cheapTier?: CheapModel): Answerer {
  return async (turn, context) => {
    const { number, text, files } = turn;
    // What the user named earlier in the conversation can still be read.
    const readable = [...(turn.site.readable ?? []), ...(await namedFiles(context.keyspace))];
    const job = { ...turn.site, readable: [...new Set(readable)] };
    const { root, skills } = await readCatalogue(context.files, job.catalogue);
    const skill = skills.find(({ name }) => name === root);
    const { model, windowTokens } = services.modelFor(skill?.model ?? {});
    const cheap: CheapModel = cheapTier ?? {
      ask: (messages, signal) => model.reply({ tier: 'cheap', messages }, signal),
    };
    const account = new Account(NO_CAP);

    const { embedder } = services;
    const history = await History.of(context, account, windowTokens);
    const parts = { context, account, cheap, embedder };
    const { recalled, outdated } = await consultMemory(turn, history.memories, parts);
    history.forget(outdated);
    const attached = await showFiles(files, context, services);
    // The members of a composed skill each see another part of the history, or none of it.
    const agent = skill?.type === 'agent' ? skill : undefined;
    const time = agent?.knowsSite ? localTime(new Date(turn.saidAt)) : undefined;

    let result: SkillResult;
    let additions: Additions;
    for (let attempt = 1; ; attempt++) {
      await history.fit(`history-${attempt}`);
      const memories = besides(recalled, history.memoriesShown(agent?.maxHistoryTokens));
      additions = { memories, attached, time };
      const name = `reply-${attempt}`;
      const call = {
        site: job,
        skill: root,
        task: withAdditions(text, additions),
        time,
        history: history.shown(),
        said: [...history.turns, turn].map((said) => utteranceOf(said, context.self)),
        followsToolOutput: history.followsToolOutput || files.length > 0,
        streams: true,
      };
      // Stored with the skill's message, the history would be stored again at each turn.
      result = await context.ask(name, context.child(name, skillContract), call, { derived: true });
      const mayFitWithLess = result.toolCalls === 0 && result.text.includes(DOES_NOT_FIT);
      if (result.isDone || !mayFitWithLess || !history.tighten()) break;
    }
    await history.save(result);
    if (agent && result.isDone) history.keep(number, additions);

    for (const warning of result.warnings ?? []) account.warn(warning);
    const { warnings = [] } = account.effort(result.toolCalls);
    const ending = result.isDone ? 'answered' : 'failed';
    return { number, text, files, ending, reply: result.text, warnings };
  };
}
