import type { Model } from '../../agent/model/model.js';
import type { SkillRun } from './run.js';

/** Shows each reply as it is written. */
export function streaming(model: Model, { emit }: SkillRun): Model {
  const onText = (text: string): void => emit({ kind: 'text', text });
  const onTakeBack = (): void => emit({ kind: 'take-back' });
  return {
    ...model,
    reply: (request, signal) => model.reply({ ...request, onText, onTakeBack }, signal),
  };
}
