import type { Guard, Limits, Recall } from '../../../protocol/skill-controls.js';
import type { YamlValue } from '../../settings/yaml-file.js';
import type { Declaration } from './loading.js';
import { parseValidator, UnsupportedValidator } from './validator.js';

const DEFAULT_RECALL = { size: 20, seconds: 3600 };

/** What any type of agent may have. A cost budget is added once every model in it is known. */
export function controlsOf(agent: Declaration): {
  guard?: Guard;
  recall?: Recall;
  limits?: Limits;
} {
  return { guard: guardOf(agent), recall: recallOf(agent), limits: limitsOf(agent) };
}

function guardOf({ config: { guard }, yaml }: Declaration): Guard | undefined {
  const source = String(guard?.validator ?? '').trim();
  if (!guard || (!source && !guard.maxOutputLength)) return undefined;
  return {
    validator: source ? validatorOf(source, yaml.at('guard', 'validator')) : undefined,
    retries: guard.retry ?? 0,
    fallback: guard.fallback ?? 'error',
    maxChars: guard.maxOutputLength || undefined,
  };
}

function validatorOf(source: string, yaml: YamlValue): Guard['validator'] {
  try {
    return { source, check: parseValidator(source) };
  } catch (error) {
    if (!(error instanceof UnsupportedValidator)) throw error;
    return yaml.fail(
      `${error.message}. A validator is never run as code. ` +
        "It may join conditions such as len(x) > 10 and 'a' in x with and, or and not.",
    );
  }
}

function recallOf({ config: { memory } }: Declaration): Recall | undefined {
  if (!memory?.enabled) return undefined;
  const { size = DEFAULT_RECALL.size, ttl: seconds = DEFAULT_RECALL.seconds } = memory;
  return { size, seconds };
}

function limitsOf({ config: { runtime, guard } }: Declaration): Limits | undefined {
  if (!runtime?.maxSteps && !guard?.dangerousCommandBlock) return undefined;
  return { modelCalls: runtime?.maxSteps, blocksDangerousCommands: guard?.dangerousCommandBlock };
}
