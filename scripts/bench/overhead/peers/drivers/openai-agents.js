// The OpenAI Agents SDK on chat completions, with tracing off.
import { Agent, OpenAIChatCompletionsModel, Runner, tool } from '@openai/agents';
import OpenAI from 'openai';
import { z } from 'zod';
import { API_KEY, INSTRUCTIONS, MODEL, schemaIn, TOOL } from '../agent.js';

export function setUp({ modelUrl, readLine, reads }) {
  const client = new OpenAI({ baseURL: modelUrl, apiKey: API_KEY });
  const agent = new Agent({
    name: 'reader',
    instructions: INSTRUCTIONS,
    model: new OpenAIChatCompletionsModel(client, MODEL),
    tools: [tool({ ...TOOL, parameters: schemaIn(z), execute: readLine })],
  });
  const runner = new Runner({ tracingDisabled: true });
  return async (id, question) =>
    (await runner.run(agent, question, { maxTurns: reads + 1 })).finalOutput;
}
