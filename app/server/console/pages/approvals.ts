import { countOf, formatTime } from '../../../../benchmarks/report/format.js';
import { html, type Markup } from '../../../../agent/text/markup.js';
import { ApprovalAnswer, type Approval } from '../../../../protocol/approvals.js';
import { exactly, VERDICTS } from '../../../services/assistant/approval-text.js';
import { HttpError, invalid } from '../../errors.js';
import type { Page, PageRequest } from '../frame.js';
import { empty, heading, pairs } from '../parts.js';
import type { Sources } from '../sources.js';

const ALWAYS = html`Always allowed. <code>lilith approvals revoke</code> ends that.`;
const CONFIRMATIONS = { once: 'Allowed once.', always: ALWAYS, wider: ALWAYS, deny: 'Denied.' };

/** Never cut, and never in a box that scrolls: what is approved is what was shown. */
function whole(text: string): Markup {
  return html`<div class="text exact">${text.split('\n').map(exactly).join('\n')}</div>`;
}

function part(title: string, text: string): Markup {
  const size = `${countOf(text.length, 'character')} on ${countOf(text.split('\n').length, 'line')}`;
  return html`<h3>${title} <small>${size}</small></h3>
    ${whole(text)}`;
}

function widerChoice(id: string, wider: string): Markup {
  return html`<form class="controls" method="post" action="approvals">
    <input type="hidden" name="id" value="${id}" />
    <button name="answer" value="wider">Allow wider</button>
    <small class="text">Always allows ${exactly(wider)}, in this folder.</small>
  </form>`;
}

function approvalView(approval: Approval): Markup {
  const { id, tool, skill, origin, reason, folder, detail, action, wider, askedAt } = approval;
  return html`<section class="card approval item" id="approval-${id}" tabindex="-1">
    <h2>${exactly(tool)} <small>${id} · ${formatTime(askedAt)}</small></h2>
    ${pairs({
      Why: exactly(reason),
      For: exactly(`${skill}, in ${origin.kind} ${origin.id}`),
      Folder: html`<span class="text code">${exactly(folder)}</span>`,
    })}
    ${detail !== undefined && part('Detail', detail)} ${part('Action', action)}
    <form class="controls" method="post" action="approvals">
      <input type="hidden" name="id" value="${id}" />
      <button name="answer" value="deny">Deny</button>
      <button name="answer" value="once" class="primary">Allow once</button>
      <button name="answer" value="always">Always allow</button>
      <small>“Always” covers exactly what is shown, in this folder.</small>
    </form>
    ${wider !== undefined && widerChoice(id, wider)}
  </section>`;
}

export async function approvalsPage({ sources, query }: PageRequest): Promise<Page> {
  const pending = await (await sources.approvals()).pending();
  const answered = ApprovalAnswer.safeParse(query.get('answered')).data;
  const advice =
    'When a chat, goal or scheduled task needs your leave for something, it asks here.';
  // Above a request, a confirmation would seem to be about that request.
  const isConfirmed = answered !== undefined && pending.length === 0;
  const body = html`${heading('Approvals', 'Actions that wait for your leave, oldest first.')}
  ${isConfirmed && html`<p class="card" role="status">${CONFIRMATIONS[answered]}</p>`}
  ${pending.length === 0 ? empty('Nothing waits', advice) : pending.map(approvalView)}`;
  // A list that moved by itself could put another action's button under the pointer.
  const updates = pending.length > 0 ? 'announce' : undefined;
  return { title: 'Approvals', section: 'approvals', body, updates };
}

/** The same answer again, as from a double click, is no failure. */
export async function answerApproval(
  sources: Sources,
  form: URLSearchParams,
): Promise<ApprovalAnswer> {
  const answer = ApprovalAnswer.safeParse(form.get('answer')).data;
  if (answer === undefined) throw invalid('The answer must be once, always, wider or deny.');
  const approvals = await sources.approvals();
  const verdict = await approvals.decide(form.get('id') ?? '', answer);
  if (verdict === answer) return answer;
  if (verdict === 'pending') throw invalid('That approval offers nothing wider.');
  const message = `That approval was ${VERDICTS[verdict ?? 'withdrawn']} already, and that stands.`;
  throw new HttpError(409, 'not_pending', message);
}
