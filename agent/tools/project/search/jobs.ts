// What a child process is asked to do.
export { listFiles, searchContent } from './content.js';
export { mapProject } from './map.js';
export { searchCode } from './symbols.js';
