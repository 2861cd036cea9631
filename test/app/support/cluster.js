import { spawn } from 'node:child_process';
import { EventEmitter, on, once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { connect } from 'nats';
import { withNats } from '../../support/nats.js';
import { withProject } from './project.js';

const LILITH_NODE = fileURLToPath(new URL('../../../bin/lilith-node', import.meta.url));

/** A list that can be waited on, for items that have come or are yet to. */
export class Feed {
  items = [];
  #emitter = new EventEmitter().setMaxListeners(0);

  push(item) {
    this.items.push(item);
    this.#emitter.emit('item', item);
  }

  async find(matches) {
    const seen = this.items.find(matches);
    if (seen) return seen;
    for await (const [item] of on(this.#emitter, 'item')) if (matches(item)) return item;
  }
}

/** A real `lilith-node` process, with a home of its own. */
class NodeProcess {
  log = new Feed();

  constructor(args, { wrapper, ...options }) {
    const [program, ...rest] = [...wrapper, process.execPath, LILITH_NODE, ...args];
    this.child = spawn(program, rest, options);
    createInterface(this.child.stdout).on('line', (line) => this.log.push(JSON.parse(line)));
    this.ended = Promise.all([once(this.child, 'close'), text(this.child.stderr)]).then(
      ([[code], stderr]) => ({ code, stderr }),
    );
  }

  /** The first line with this message. Fails if the node ends without it. */
  says(message) {
    const died = this.ended.then(({ code, stderr }) => {
      const last = this.log.items.at(-1)?.msg ?? '';
      throw new Error(`The node ended with ${code} before "${message}": ${last} ${stderr}`);
    });
    return Promise.race([this.log.find(({ msg }) => msg.includes(message)), died]);
  }

  async ready() {
    await this.says('ready');
    return this;
  }

  kill(signal = 'SIGKILL') {
    this.child.kill(signal);
    return this.ended;
  }
}

/** Nodes on one NATS address, and a script's view of the `gaia.*` subjects. */
export class Cluster {
  nodes = [];
  heard = new Feed();

  constructor(project, url) {
    Object.assign(this, { project, url });
  }

  async listen() {
    this.connection = await connect({
      servers: this.url.split(','),
      maxReconnectAttempts: -1,
      reconnectTimeWait: 50,
    });
    const callback = (_, message) => {
      if (message.subject !== 'gaia.run') {
        this.heard.push({ subject: message.subject, body: message.json() });
      }
    };
    this.connection.subscribe('gaia.>', { callback });
    await this.connection.flush();
  }

  /** Starts a node and does not wait for it. The role is coordinator unless `flags` has one. */
  launch(flags = [], env = {}, wrapper = []) {
    const role = flags.includes('--role') ? [] : ['--role', 'coordinator'];
    const home = this.project.path(`node-${this.nodes.length}`);
    const node = new NodeProcess([...role, '--workers', '1', ...flags], {
      wrapper,
      cwd: this.project.folder,
      env: { ...this.project.env, NATS_URL: this.url, LILITH_HOME: home, ...env },
    });
    this.nodes.push(node);
    return node;
  }

  node(flags, env) {
    return this.launch(flags, env).ready();
  }

  publish(body) {
    const isRaw = typeof body === 'string' || body instanceof Uint8Array;
    this.connection.publish('gaia.run', isRaw ? body : JSON.stringify(body));
  }

  /** The next report or refusal from now on. */
  async outcome() {
    const earlier = new Set(this.heard.items);
    const isOutcome = (item) => !earlier.has(item) && /^gaia\.(done|error)/.test(item.subject);
    return (await this.heard.find(isOutcome)).body;
  }

  request(body) {
    this.publish(body);
    return this.outcome();
  }

  /** Runs `lilith ... --nats URL --json`, with no model of its own. */
  start(args, env) {
    const noModel = { LILITH_MODEL: undefined, OPENAI_BASE_URL: undefined };
    return this.project.start([...args, '--nats', this.url, '--json'], {
      env: { ...noModel, ...env },
    });
  }

  lilith(args, env) {
    return this.start(args, env).ended;
  }

  async close() {
    await Promise.all(this.nodes.map((node) => node.kill()));
    await this.connection?.close();
  }
}

/** `use({ cluster, project, model, server })`, with one NATS server and no node yet. */
export function withCluster(rows, use, natsOptions = {}) {
  return withNats(natsOptions, (server) =>
    withProject(rows, async (project, model) => {
      const cluster = new Cluster(project, server.url);
      try {
        await cluster.listen();
        await use({ cluster, project, model, server });
      } finally {
        await cluster.close();
      }
    }),
  );
}
