// LangGraph's prebuilt agent with its SQLite checkpointer, which does not flush each commit.
import { join } from 'node:path';
import { tool } from '@langchain/core/tools';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { createReactAgent } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { z } from 'zod';
import { API_KEY, INSTRUCTIONS, MODEL, schemaIn, TOOL } from '../agent.js';

export function setUp({ modelUrl, store, readLine, reads }) {
  const agent = createReactAgent({
    llm: new ChatOpenAI({
      model: MODEL,
      apiKey: API_KEY,
      useResponsesApi: false,
      configuration: { baseURL: modelUrl },
    }),
    tools: [tool(readLine, { ...TOOL, schema: schemaIn(z) })],
    prompt: INSTRUCTIONS,
    checkpointer: SqliteSaver.fromConnString(join(store, 'checkpoints.db')),
  });
  return async (id, question) => {
    const input = { messages: [{ role: 'user', content: question }] };
    const config = { configurable: { thread_id: id }, recursionLimit: 2 * reads + 10 };
    return (await agent.invoke(input, config)).messages.at(-1).content;
  };
}
