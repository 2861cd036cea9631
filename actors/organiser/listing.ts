import type { Agenda } from '../../protocol/organiser/messages.js';
import type { NewTrigger, Trigger } from '../../protocol/organiser/records.js';
import { describeNext, describeWhen } from './time/timing.js';

/** A schedule or subscription, as people and scripts see it. */
export interface Listed extends Pick<Trigger, 'id' | 'action' | 'text' | 'folder'> {
  kind: 'schedule' | 'subscription';
  when: string;
  /** In UTC. */
  next: string | null;
  next_local: string | null;
  state: 'waiting' | 'running' | 'delayed';
}

export function listingOf({ triggers, jobs }: Agenda): Listed[] {
  const states = new Map(jobs.map(({ id, state }) => [id, state]));
  return triggers.map((trigger) => {
    const { id, action, text, folder, when, next } = trigger;
    const state = states.get(id) ?? 'ended';
    return {
      id,
      kind: when.kind === 'event' ? 'subscription' : 'schedule',
      action,
      text,
      folder,
      when: describeWhen(when),
      next: next === undefined ? null : new Date(next).toISOString(),
      next_local: describeNext(trigger) ?? null,
      state: state === 'ended' ? 'waiting' : state,
    };
  });
}

/** Such as "reminder, every 1 day, first Mon 2031-03-10 09:00 Europe/Oslo". */
export function summaryOf(trigger: NewTrigger): string {
  const first = trigger.when.kind === 'once' ? undefined : describeNext(trigger);
  return `${trigger.action}, ${describeWhen(trigger.when)}${first ? `, first ${first}` : ''}`;
}
