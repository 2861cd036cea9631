import { createModel, type ModelOptions } from '../../actors/model/client.js';
import type { ChosenModel } from '../../actors/skills/run.js';
import type { ModelChoice } from '../../protocol/skills.js';
import { Suspended } from '../../runtime/errors.js';
import { HOW_TO_SET_A_MODEL, pricesOf, type Tiers } from '../settings/models.js';
import type { AssistantSettings } from './settings.js';

/** Agents that choose alike share a client, and so its connections and its rate limit. */
export function modelChooser(
  { tiers }: AssistantSettings,
  options: ModelOptions,
): (choice: ModelChoice) => ChosenModel {
  const chosen = new Map<string, ChosenModel>();
  return (choice) => {
    if (!tiers) throw new Suspended('model', `No model is set. ${HOW_TO_SET_A_MODEL}`);
    const key = JSON.stringify(choice);
    const model = chosen.get(key) ?? open(tiers, options);
    chosen.set(key, model);
    return model;
  };
}

function open(tiers: Tiers, options: ModelOptions): ChosenModel {
  return {
    model: createModel(tiers, options),
    windowTokens: tiers.agent.contextWindow ?? null,
    prices: pricesOf(tiers),
  };
}
