// pi's agent core, with one Agent for each task. It always streams.
import { Agent } from '@mariozechner/pi-agent-core';
import { API_KEY, INSTRUCTIONS, MODEL, PARAMETERS, TOOL } from '../agent.js';

export function setUp({ modelUrl, readLine }) {
  const model = {
    id: MODEL,
    name: MODEL,
    api: 'openai-completions',
    provider: 'local',
    baseUrl: modelUrl,
    reasoning: false,
    input: ['text'],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: 1_000_000,
    maxTokens: 4096,
  };
  const execute = async (callId, input) => ({
    content: [{ type: 'text', text: await readLine(input) }],
    details: {},
  });
  const tools = [{ ...TOOL, label: TOOL.name, parameters: PARAMETERS, execute }];
  return async (id, question) => {
    const initialState = { systemPrompt: INSTRUCTIONS, model, tools };
    const agent = new Agent({ initialState, getApiKey: () => API_KEY });
    await agent.prompt(question);
    const last = agent.state.messages.at(-1);
    return last.errorMessage ?? last.content.map(({ text }) => text).join('');
  };
}
