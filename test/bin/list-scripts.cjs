// Preloaded with --require. Lists on standard error each script that the bundle's loader runs.
const vm = require('node:vm');

vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    const isCompiled = this.cachedDataRejected === false;
    process.stderr.write(`${JSON.stringify({ chars: source.length, isCompiled })}\n`);
  }
};
