// The assistant's document tools: notebooks, chunks, OCR, generated documents and knowledge bases.
import type { Machine } from '../assistant-context.js';
import type { Tool } from '../tool.js';
import { chunkSplit } from './chunks/tool.js';
import { docGen } from './generate/tool.js';
import { knowledgeTools } from './knowledge/tools.js';
import { notebookEdit } from './notebook/tool.js';
import { ocr } from './ocr.js';

export function documentTools(machine: Machine): Tool[] {
  return [notebookEdit, chunkSplit, ocr(machine), docGen(machine), ...knowledgeTools(machine)];
}
