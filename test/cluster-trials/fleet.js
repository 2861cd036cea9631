import { fileURLToPath } from 'node:url';
import { Cluster } from '../app/support/cluster.js';

const PLUGIN = fileURLToPath(new URL('plugin.js', import.meta.url));

/** Like nodes, each of which gives the model its name as its key. */
export class Fleet extends Cluster {
  problems = [];

  constructor(project, url, { concurrency, leaseSeconds, env }) {
    super(project, url);
    this.env = env;
    this.flags = [
      ...['--data', 'data', '--plugin', PLUGIN],
      ...['--concurrency', String(concurrency), '--lease-seconds', String(leaseSeconds)],
    ];
  }

  /** A `place` has the node's `home`, and may have a command to run it under and variables. */
  async add(place) {
    const name = `node-${this.nodes.length}`;
    const env = {
      ...this.env,
      ...place.env,
      OPENAI_API_KEY: name,
      LILITH_HOME: this.project.path(place.home),
    };
    const node = Object.assign(this.launch(this.flags, env, place.wrapper), { name, place });
    const end = () => node.child.kill('SIGKILL');
    process.on('exit', end);
    node.child.once('exit', () => process.off('exit', end));
    // A node takes work before it says that it is ready, so a fault may strike it first.
    return node.ready().catch((error) => (node.isStruck ? node : Promise.reject(error)));
  }

  /** Ends a node, and starts one at `place`, or at its own. */
  async replace(node, signal, { place = node.place, inBetween } = {}) {
    node.isStruck = true;
    const { code, stderr } = await node.kill(signal);
    if (signal !== 'SIGKILL' && code !== 0) {
      this.problems.push(`${node.name} exited ${code}: ${stderr}`);
    }
    await inBetween?.();
    await this.add(place);
    return node.name;
  }

  named(name) {
    return this.nodes.find((node) => node.name === name);
  }

  /** The report of a whole run. */
  async run(request) {
    const report = await this.request(request);
    if (report.error) throw new Error(report.error);
    return report;
  }
}
