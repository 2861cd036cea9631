import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';

export const ATTACHMENT = 'notes.txt';
const NOTE_CHARS = 2000;

export const Job = z.object({
  tasks: z.int().positive(),
  /** Without this, each task reads a line of its notes in each call. */
  isResearch: z.boolean().optional(),
  /** Each task makes this many tool calls, and then answers. */
  reads: z.int().positive(),
  concurrency: z.int().positive(),
  /** With any, the model also holds its first replies until `concurrency` tasks are in flight. */
  latencyMs: z.number(),
});
export type Job = z.infer<typeof Job>;

export interface ScriptedCall {
  name: string;
  input: object;
  /** Text that its result must hold. */
  proof: string;
}

/** What the model has each task do, and the files for that. */
export interface Script {
  /** `site` is the origin that serves `download`. */
  callOf(task: number, place: number, site: string): ScriptedCall;
  attachmentOf(task: number): { name: string; content: string | Buffer };
  download?(path: string): { type: string; content: string | Buffer } | undefined;
}

/** A step is one model request, with the tool call that it asks for. */
export function stepsOf({ tasks, reads }: Job): number {
  return tasks * (reads + 1);
}

/** The attachment's lines. They are seeded noise, so that no store gains by compressing them. */
function notesOf({ reads }: Job): string[] {
  let state = 1;
  const word = (): string => (state = (state * 48_271) % 2_147_483_647).toString(36);
  const note = (): string => Array.from({ length: NOTE_CHARS / 4 }, word).join(' ');
  return Array.from({ length: reads }, () => note().slice(0, NOTE_CHARS));
}

const asLines = (lines: string[]): string => `${lines.join('\n')}\n`;

export function notesScript(job: Job): Script {
  const notes = notesOf(job);
  const attachment = { name: ATTACHMENT, content: asLines(notes) };
  return {
    callOf: (_, place) => ({
      name: 'read_file',
      input: { path: ATTACHMENT, offset: place + 1, limit: 1 },
      proof: notes[place] as string,
    }),
    attachmentOf: () => attachment,
  };
}

export function taskNumberIn(prompt: string): number | undefined {
  const digits = /the notes of case (\d+)/.exec(prompt)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function answerTo(task: number): string {
  return String(1_000_000 + task);
}

/** Writes the job as a GAIA data set, whose task ids are the tasks' numbers. */
export async function writeDataset(folder: string, job: Job, script: Script): Promise<void> {
  const attachments = Array.from({ length: job.tasks }, (_, task) => script.attachmentOf(task));
  const rows = attachments.map(({ name }, task) => ({
    task_id: String(task),
    Question: `Read the notes of case ${task}. What is its code?`,
    Level: 2,
    'Final answer': answerTo(task),
    file_name: name,
  }));
  await mkdir(folder);
  await writeFile(join(folder, 'metadata.jsonl'), asLines(rows.map((row) => JSON.stringify(row))));
  for (const { name, content } of new Set(attachments)) {
    await writeFile(join(folder, name), content);
  }
}
