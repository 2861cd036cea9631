interface Common {
  /** For connecting, and for each call. Default: 60. */
  timeoutSeconds?: number;
  /** Tools that run without approval, besides those that the server marks read-only. `*` is all. */
  autoApprove?: string[];
}

interface ProgramServer extends Common {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

interface WebServer extends Common {
  url: string;
  headers?: Record<string, string>;
  /** Whether it speaks the older transport, and not Streamable HTTP. */
  sse?: boolean;
}

/** It may hold keys, so it is never stored or sent. A skill names its servers. */
export type McpServer = ProgramServer | WebServer;
