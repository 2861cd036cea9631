import type { CodeSettings } from '../../agent/tools/code/index.js';
import { DEFAULT_LIMITS, DEFAULT_MAX_INTERPRETERS } from '../../agent/tools/code/sandbox.js';
import { slotMemory } from '../../agent/tools/code/slots.js';
import { InputError } from '../../protocol/errors.js';
import { PythonConfig, type Config } from './config-file.js';
import type { Environment } from './environment.js';

/** By size. All the runs of a process share one, whichever host they have. */
const slotMemories = new Map<number, CodeSettings['slots']>();

export function resolvePython(environment: Environment, config: Config): CodeSettings {
  const settingOf = (key: keyof PythonConfig): number | undefined => {
    const variable = `LILITH_PYTHON_${key.toUpperCase()}`;
    const text = environment[variable];
    if (text === undefined) return config.python?.[key];
    const { data, error } = PythonConfig.shape[key].safeParse(Number(text));
    if (error) throw new InputError(`${variable} is "${text}", and ${error.issues[0]?.message}.`);
    return data;
  };
  const count = settingOf('max_interpreters') ?? DEFAULT_MAX_INTERPRETERS;
  const slots = slotMemories.get(count) ?? slotMemory(count);
  slotMemories.set(count, slots);
  return { slots, maxSeconds: settingOf('max_seconds') ?? DEFAULT_LIMITS.maxSeconds };
}
