// The tool loop of Vercel's AI SDK.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText, stepCountIs, tool } from 'ai';
import { z } from 'zod';
import { API_KEY, INSTRUCTIONS, MODEL, schemaIn, TOOL } from '../agent.js';

export function setUp({ modelUrl, readLine, reads }) {
  const provider = createOpenAICompatible({ name: 'local', baseURL: modelUrl, apiKey: API_KEY });
  const { name, description } = TOOL;
  const agent = {
    model: provider.chatModel(MODEL),
    system: INSTRUCTIONS,
    tools: { [name]: tool({ description, inputSchema: schemaIn(z), execute: readLine }) },
    stopWhen: stepCountIs(reads + 1),
  };
  return async (id, prompt) => (await generateText({ ...agent, prompt })).text;
}
