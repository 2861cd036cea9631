import * as assert from 'uvu/assert';
import { ToolError } from '../../../../dist/agent/tools/tool.js';
import { webTools } from '../../../../dist/agent/tools/web/index.js';

export const NEVER = new AbortController().signal;

/** One web tool as a function of its arguments. */
export function toolOf(name, settings, toolsOf = webTools) {
  const tool = toolsOf({ allowHosts: [], search: [], ...settings }).find((t) => t.name === name);
  return (input, signal = NEVER, warn) => tool.run(tool.input.parse(input), { signal, warn });
}

/** The message of the ToolError that `promise` must reject with. */
export async function failureOf(promise) {
  const error = await promise.catch((reason) => reason);
  assert.instance(error, ToolError, `Expected a ToolError, not: ${error}`);
  return error.message;
}

export function send(response, type, body, headers) {
  response.writeHead(200, { ...(type && { 'content-type': type }), ...headers }).end(body);
}

export function prose(topic, sentences = 4) {
  const sentence = `The survey of ${topic} went on for years, and its findings, once checked, held. `;
  return `<p>${sentence.repeat(sentences)}</p>`;
}

export function page(body, head = '') {
  return `<!doctype html><html><head><title>Survey</title>${head}</head><body>${body}</body></html>`;
}
