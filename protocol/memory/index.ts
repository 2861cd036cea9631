// A memory's records, requests, replies and settings.
export * from './knobs.js';
export * from './record.js';
export * from './replies.js';
export * from './requests.js';
