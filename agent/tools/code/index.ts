export { findSandbox, type SandboxRequest } from './find-sandbox.js';
export { codeTools } from './run-python.js';
export type { Sandbox } from './sandbox.js';
