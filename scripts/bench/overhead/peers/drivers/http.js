// The floor: a bare loop on node:http, with no retries, validation or storage.
import { Agent, request } from 'node:http';
import { API_KEY, INSTRUCTIONS, MODEL, PARAMETERS, TOOL } from '../agent.js';

const tools = [{ type: 'function', function: { ...TOOL, parameters: PARAMETERS } }];
const options = {
  method: 'POST',
  agent: new Agent({ keepAlive: true, maxFreeSockets: Infinity }),
  headers: { 'content-type': 'application/json', authorization: `Bearer ${API_KEY}` },
};

function post(url, body) {
  return new Promise((resolve, reject) => {
    const sent = request(url, options, (response) => {
      const chunks = [];
      response.on('data', (chunk) => chunks.push(chunk));
      response.on('end', () => {
        const text = Buffer.concat(chunks).toString();
        if (response.statusCode === 200) resolve(JSON.parse(text));
        else reject(new Error(text));
      });
    });
    sent.on('error', reject).end(JSON.stringify(body));
  });
}

export function setUp({ modelUrl, readLine }) {
  const url = new URL(`${modelUrl}/chat/completions`);
  return async (id, question) => {
    const messages = [
      { role: 'system', content: INSTRUCTIONS },
      { role: 'user', content: question },
    ];
    for (;;) {
      const [{ message }] = (await post(url, { model: MODEL, messages, tools })).choices;
      if (!message.tool_calls) return message.content;
      messages.push(message);
      for (const call of message.tool_calls) {
        const content = await readLine(JSON.parse(call.function.arguments));
        messages.push({ role: 'tool', tool_call_id: call.id, content });
      }
    }
  };
}
