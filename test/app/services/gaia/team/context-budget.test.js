import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { defaultContextBudgetKb } from '../../../../../dist/app/services/gaia/team.js';
import { settingsOnResume } from '../../../../../dist/app/services/runs/resume.js';

test('the context budget is a quarter of a known window, from 56 to 300 KB', () => {
  const windows = [undefined, 8000, 128_000, 200_000, 1_000_000];
  const budgets = windows.map((contextWindow) =>
    defaultContextBudgetKb({ agent: { contextWindow } }),
  );

  assert.equal(budgets, [56, 56, 96, 150, 300]);
});

test('a run keeps its context budget on a resume, unless another is named', () => {
  const header = { settings: { tools: [], context_budget_kb: 56 } };
  const settings = { tools: [], context_budget_kb: 300 };
  const budgetWith = (namesContextBudget) =>
    settingsOnResume(header, { settings, namesContextBudget }).context_budget_kb;

  assert.equal([false, true].map(budgetWith), [56, 300]);
});

test.run();
