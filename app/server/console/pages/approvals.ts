import { countOf, formatTime } from '../../../../benchmarks/report/format.js';
import { html, type Markup } from '../../../../benchmarks/report/markup.js';
import { ApprovalAnswer, type Approval } from '../../../../protocol/approvals.js';
import { exactly } from '../../../cli/display/approvals.js';
import { HttpError, invalid } from '../../errors.js';
import type { Page, Visit } from '../frame.js';
import { empty, heading, pairs } from '../parts.js';
import type { Sources } from '../sources.js';

const CONFIRMATIONS = {
  once: 'Allowed once.',
  always: html`Always allowed. <code>lilith approvals revoke</code> ends that.`,
  deny: 'Denied.',
};

/** Never cut, and never in a box that scrolls: what is approved is what was shown. */
function whole(text: string): Markup {
  return html`<div class="text exact">${text.split('\n').map(exactly).join('\n')}</div>`;
}

function approvalView(approval: Approval): Markup {
  const { id, tool, skill, origin, reason, folder, detail, action, askedAt } = approval;
  const size = `${countOf(action.length, 'character')} on ${countOf(action.split('\n').length, 'line')}`;
  return html`<section class="card approval item" id="approval-${id}" tabindex="-1">
    <h2>${exactly(tool)} <small>${id} · ${formatTime(askedAt)}</small></h2>
    ${pairs({
      Why: exactly(reason),
      For: exactly(`${skill}, in ${origin.kind} ${origin.id}`),
      Folder: html`<span class="text code">${exactly(folder)}</span>`,
    })}
    ${
      detail
        ? html`<h3>Detail</h3>
            ${whole(detail)}`
        : null
    }
    <h3>Action <small>${size}</small></h3>
    ${whole(action)}
    <form class="controls" method="post" action="approvals">
      <input type="hidden" name="id" value="${id}" />
      <button name="answer" value="deny">Deny</button>
      <button name="answer" value="once" class="primary">Allow once</button>
      <button name="answer" value="always">Always allow</button>
      <small>“Always” covers only this same action, in this folder.</small>
    </form>
  </section>`;
}

export async function approvalsPage({ sources, query }: Visit): Promise<Page> {
  const pending = await (await sources.approvals()).pending();
  const answered = ApprovalAnswer.safeParse(query.get('answered')).data;
  const advice =
    'When a chat, goal or scheduled task needs your leave for something, it asks here.';
  const body = html`${heading('Approvals', 'Actions that wait for your leave, oldest first.')}
  ${answered !== undefined && html`<p class="card" role="status">${CONFIRMATIONS[answered]}</p>`}
  ${pending.length === 0 ? empty('Nothing waits', advice) : pending.map(approvalView)}`;
  // A list that moved by itself could put another action's button under the pointer.
  const updates = pending.length > 0 ? 'announce' : undefined;
  return { title: 'Approvals', section: 'approvals', body, updates };
}

export async function answerApproval(
  sources: Sources,
  form: URLSearchParams,
): Promise<ApprovalAnswer> {
  const answer = ApprovalAnswer.safeParse(form.get('answer')).data;
  if (answer === undefined) throw invalid('The answer must be once, always or deny.');
  const approvals = await sources.approvals();
  const approval = (await approvals.pending()).find(({ id }) => id === form.get('id'));
  const state = approval && (await approvals.answer(approval.id, answer));
  if (state === (answer === 'deny' ? 'denied' : 'allowed')) return answer;
  const message =
    'That approval no longer waits: it was answered or withdrawn. Nothing was changed.';
  throw new HttpError(409, 'not_pending', message);
}
