import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';

export const ATTACHMENT = 'notes.txt';
const NOTE_CHARS = 2000;

export const Job = z.object({
  tasks: z.int().positive(),
  /** Each task calls `read_file` this often, and then answers. */
  reads: z.int().positive(),
  concurrency: z.int().positive(),
  /** With any, the model also holds its first replies until `concurrency` tasks are in flight. */
  latencyMs: z.number(),
});
export type Job = z.infer<typeof Job>;

/** A step is one model request, with the tool call that it asks for. */
export function stepsOf({ tasks, reads }: Job): number {
  return tasks * (reads + 1);
}

/** The attachment's lines. They are seeded noise, so that no store gains by compressing them. */
export function notesOf({ reads }: Job): string[] {
  let state = 1;
  const word = (): string => (state = (state * 48_271) % 2_147_483_647).toString(36);
  const note = (): string => Array.from({ length: NOTE_CHARS / 4 }, word).join(' ');
  return Array.from({ length: reads }, () => note().slice(0, NOTE_CHARS));
}

export function taskNumberIn(prompt: string): number | undefined {
  const digits = /the notes of case (\d+)/.exec(prompt)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function answerTo(task: number): string {
  return String(1_000_000 + task);
}

/** Writes the job as a GAIA data set, whose task ids are the tasks' numbers. */
export async function writeDataset(folder: string, job: Job): Promise<void> {
  const rows = Array.from({ length: job.tasks }, (_, task) => ({
    task_id: String(task),
    Question: `Read the notes of case ${task}. What is its code?`,
    Level: 2,
    'Final answer': answerTo(task),
    file_name: ATTACHMENT,
  }));
  const asLines = (lines: string[]): string => `${lines.join('\n')}\n`;
  await mkdir(folder);
  await writeFile(join(folder, 'metadata.jsonl'), asLines(rows.map((row) => JSON.stringify(row))));
  await writeFile(join(folder, ATTACHMENT), asLines(notesOf(job)));
}
