import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  inputResponse,
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type InputRequiredResult,
} from '@modelcontextprotocol/server';
import type { ApprovalRequest } from '../../../protocol/approvals.js';
import type { Approvals } from '../../services/assistant/approvals.js';
import { exactly } from '../../services/assistant/approval-text.js';
import type { Call } from './tool-set.js';

/** A person may be away from the host for long. */
const ANSWER_TIMEOUT_MS = 86_400_000;

/** Whether the host can put a question to its user. */
export function canAsk({ era, request, server }: Call): boolean {
  const envelope = (request.envelope ?? {}) as Record<string, ClientCapabilities | undefined>;
  const capabilities =
    era === 'modern' ? envelope[CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities();
  const modes = capabilities?.elicitation;
  return modes !== undefined && (modes.form !== undefined || modes.url === undefined);
}

/** The approvals that one run needs from the host's user. Anything but a clear yes is a no. */
export class ApprovalQuestions {
  private readonly open = new Map<string, ApprovalRequest>();
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly approvals: Approvals) {}

  /** An older host is sent a request of its own, while its call goes on. */
  async send(approval: ApprovalRequest, { server }: Call, signal: AbortSignal): Promise<void> {
    const isAllowed = await server
      .elicitInput(formOf(approval), { signal, timeout: ANSWER_TIMEOUT_MS })
      .then(({ action }) => action === 'accept')
      .catch(() => false);
    if (!signal.aborted) await this.answer(approval.id, isAllowed);
  }

  /** A newer host gets its questions as the result of a call, and calls again with the answers. */
  add(approval: ApprovalRequest): void {
    this.open.set(approval.id, approval);
    for (const wake of this.waiting.splice(0)) wake();
  }

  async takeAnswers({ request }: Call): Promise<void> {
    for (const id of [...this.open.keys()]) {
      const response = inputResponse(request.inputResponses, id);
      if (response.kind === 'missing') continue;
      this.open.delete(id);
      await this.answer(id, response.kind === 'elicit' && response.action === 'accept');
    }
  }

  /** Waits for a question, and gives all that are open. The host sends `requestState` back. */
  async next(requestState: string): Promise<InputRequiredResult> {
    if (this.open.size === 0) await new Promise<void>((wake) => this.waiting.push(wake));
    const forms = [...this.open].map(
      ([id, approval]) => [id, inputRequired.elicit(formOf(approval))] as const,
    );
    return inputRequired({ inputRequests: Object.fromEntries(forms), requestState });
  }

  private async answer(id: string, isAllowed: boolean): Promise<void> {
    await this.approvals.answer(id, isAllowed ? 'once' : 'deny');
  }
}

function formOf(approval: ApprovalRequest): ElicitRequestFormParams {
  const { skill, action, folder, reason, detail = '' } = approval;
  const text = `May ${skill} do this in ${folder}? ${reason}\n\n${action}\n\n${detail}`;
  const message = text.split('\n').map(exactly).join('\n').trim();
  return { message, requestedSchema: { type: 'object', properties: {} } };
}
