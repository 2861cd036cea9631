import { sleep } from '../../agent/model/backoff.js';
import { createModel, type ModelOptions } from '../../agent/model/client.js';
import { ModelUnavailableError } from '../../agent/model/errors.js';
import type { Message, Model, ModelReply } from '../../agent/model/model.js';
import type { Tiers } from '../settings/models.js';

export const CHEAP_SECONDS = 60;
const PAUSE_MS = 1000;

/** The client's reply waits for these calls, so neither an outage nor a rate limit is sat out. */
export class CheapTier {
  readonly #model: Model;
  readonly #mayRetry: boolean;

  constructor(tiers: Tiers, options?: ModelOptions) {
    this.#model = createModel({ ...tiers, cheap: { ...tiers.cheap, retries: 0 } }, options);
    this.#mayRetry = tiers.cheap.retries !== 0;
  }

  async ask(messages: Message[], client: AbortSignal): Promise<ModelReply> {
    const deadline = AbortSignal.timeout(CHEAP_SECONDS * 1000);
    try {
      return await this.#tryTwice(messages, AbortSignal.any([client, deadline]));
    } catch (cause) {
      if (!deadline.aborted) throw cause;
      throw new Error(`The cheap tier gave no reply in ${CHEAP_SECONDS} s.`, { cause });
    }
  }

  async #tryTwice(messages: Message[], signal: AbortSignal): Promise<ModelReply> {
    const attempt = (): Promise<ModelReply> =>
      this.#model.reply({ tier: 'cheap', messages }, signal);
    try {
      return await attempt();
    } catch (error) {
      const mayPass = error instanceof ModelUnavailableError && error.kind === 'outage';
      if (!mayPass || !this.#mayRetry) throw error;
      await sleep(PAUSE_MS, signal);
      return attempt();
    }
  }
}
