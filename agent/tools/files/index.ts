import type { Tool } from '../tool.js';
import { listFiles } from './list-files.js';
import { readFile } from './read-file.js';
import { glob, grep } from './search/tools.js';
import { writeFile } from './write-file.js';

export const fileTools: Tool[] = [readFile, writeFile, listFiles, glob, grep];
