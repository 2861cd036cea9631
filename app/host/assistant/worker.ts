import { BroadcastChannel } from 'node:worker_threads';
import { goalActors } from '../../../actors/goal/index.js';
import { memoryActors } from '../../../actors/memory/index.js';
import { lazy } from '../../../agent/tools/lazy.js';
import type { LazyActor } from '../../../runtime/actor.js';
import { hostActors } from '../../../runtime/host/host.js';
import type { HostTask } from '../../../runtime/threads/calls.js';
import { threadTracer } from '../telemetry/thread.js';
import type { WorkerEvent } from './services.js';
import type { AssistantSettings } from './settings.js';

/** The entry of the assistant's thread. A command loads only the actors that it has work for. */
export default async function host({ port, settings }: HostTask<AssistantSettings>): Promise<void> {
  const channel = new BroadcastChannel(settings.channel);
  const { watch, aroundReply } = await threadTracer();
  const tell = (news: WorkerEvent): void => channel.postMessage(news);
  const services = lazy(async () =>
    (await import('./services.js')).skillServices(settings, tell, aroundReply),
  );
  const answerer = lazy(async () => {
    const { CheapTier } = await import('../cheap.js');
    const cheap = settings.tiers && new CheapTier(settings.tiers, { aroundReply });
    return (await import('../../../actors/conversation/answer.js')).answerer(
      await services(),
      cheap,
    );
  });
  const actors: LazyActor[] = [
    {
      role: 'skill',
      load: async () =>
        (await import('../../../actors/skills/actor.js')).createSkillActor(await services()),
    },
    {
      role: 'compactor',
      async load() {
        const { createCompactor } = await import('../../../actors/compactor/compactor.js');
        return createCompactor((await services()).modelFor({}).model);
      },
    },
    {
      role: 'approvals',
      load: async () => (await import('../../../actors/approvals/actor.js')).approvalsActor,
    },
    {
      role: 'skill-recall',
      load: async () => (await import('../../../actors/skills/recall.js')).recallKeeper,
    },
    {
      role: 'conversation',
      async load() {
        const { createConversationActor } = await import('../../../actors/conversation/actor.js');
        return createConversationActor(answerer);
      },
    },
    {
      role: 'organiser',
      load: async () => (await import('../../../actors/organiser/actor/organiser.js')).organiser,
    },
    ...memoryActors(),
    ...goalActors(),
  ];
  await hostActors(port, actors.map(watch));
  channel.close();
}
