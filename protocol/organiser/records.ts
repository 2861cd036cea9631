// What an organiser stores. Times are milliseconds since 1970, and ids count from 1.
import { z } from 'zod';

export const MAX_TRIGGER_CHARS = 10_000;

export const TaskStatus = z.enum(['pending', 'in_progress', 'completed', 'deleted']);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const Task = z.object({
  id: z.int(),
  subject: z.string(),
  description: z.string(),
  status: TaskStatus,
  /** True only if no agent that had read outside text has worded it. */
  isTrusted: z.boolean().optional(),
});
export type Task = z.infer<typeof Task>;

export const ProfileEntry = z.object({ key: z.string(), value: z.string() });
export type ProfileEntry = z.infer<typeof ProfileEntry>;

/** What the user said of the assistant's work, and the rule that was drawn from it. */
export const Lesson = z.object({
  id: z.int(),
  feedback: z.string(),
  strategy: z.string().optional(),
  /** How often the user has said so. */
  support: z.int(),
});
export type Lesson = z.infer<typeof Lesson>;

export const Notification = z.object({
  id: z.int(),
  at: z.number(),
  title: z.string(),
  text: z.string(),
  isRead: z.boolean(),
});
export type Notification = z.infer<typeof Notification>;

export const EventType = z.enum([
  'file_changed',
  'task_completed',
  'schedule_fired',
  'schedule_failed',
  'approval_waiting',
]);
export type EventType = z.infer<typeof EventType>;

export const PastEvent = z.object({
  id: z.int(),
  at: z.number(),
  event: EventType,
  /** Such as `task 3`. It holds no outside text. */
  about: z.string(),
});
export type PastEvent = z.infer<typeof PastEvent>;

/** How many of each unit, such as `{ days: 1 }`. Days and longer units follow the calendar. */
export const Period = z.record(z.string(), z.number());
export type Period = z.infer<typeof Period>;

export const Timing = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('once'), zone: z.string(), at: z.number() }),
  z.object({ kind: z.literal('every'), zone: z.string(), start: z.number(), period: Period }),
  z.object({ kind: z.literal('cron'), zone: z.string(), pattern: z.string() }),
]);
export type Timing = z.infer<typeof Timing>;

const OnEvent = z.object({
  kind: z.literal('event'),
  event: EventType,
  /** For `file_changed`: a real, absolute path. */
  path: z.string().optional(),
});

/** Enough of a folder's state to tell that it has changed, and which of its files are newer. */
export const FileMark = z.object({ digest: z.string(), newest: z.number() });
export type FileMark = z.infer<typeof FileMark>;

/** Where a task is done, and for whom. */
const DurableWorkspace = z.object({
  user: z.string(),
  folder: z.string(),
  writeScope: z.array(z.string()).optional(),
  /** The absolute path of the `agent-config.yml` that the user named. */
  config: z.string().optional(),
});

export const NewTrigger = DurableWorkspace.extend({
  when: z.union([Timing, OnEvent]),
  action: z.enum(['reminder', 'task']),
  text: z.string(),
  /** When a schedule is next due. */
  next: z.number().optional(),
  mark: FileMark.optional(),
});
export type NewTrigger = z.infer<typeof NewTrigger>;

/** Events that came while their subscription's job ran. They become one job when it has ended. */
const Backlog = z.object({ details: z.array(z.string()), count: z.int(), chain: z.int() });
export type Backlog = z.infer<typeof Backlog>;

/** A schedule or a subscription. */
export const Trigger = NewTrigger.extend({ id: z.int(), backlog: Backlog.optional() });
export type Trigger = z.infer<typeof Trigger>;

/** One run of a trigger's task. It has the trigger's id, so there is never a second beside it. */
export const Job = DurableWorkspace.extend({
  id: z.int(),
  /** Tells it from the trigger's other runs. */
  run: z.int(),
  kind: z.enum(['schedule', 'event']),
  task: z.string(),
  /** How many events' jobs have led to one another, this one included. */
  chain: z.int(),
  /** An `ended` job stays until its journal is erased. */
  state: z.enum(['running', 'delayed', 'ended']),
});
export type Job = z.infer<typeof Job>;
