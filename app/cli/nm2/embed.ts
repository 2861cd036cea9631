import { once } from 'node:events';
import { InputError } from '../../../protocol/errors.js';
import { openMemories } from '../../services/memory/open.js';
import { loadSettings } from '../../settings/settings.js';
import { interruptSignal } from '../interrupt.js';
import { EXIT, say, type ExitCode } from '../output.js';

export async function nm2Embed(): Promise<ExitCode> {
  const { environment } = await loadSettings();
  const memories = await openMemories(environment, { warn: say, inform: say });
  try {
    const model = memories.diagnostics().embedding_model;
    if (!model) throw new InputError('LILITH_EMBEDDING_MODEL turns search by meaning off.');
    const embedding = memories.awaitModel().then(async (isThere) => {
      if (isThere) await memories.embedAll();
      return isThere && memories.diagnostics().problems.length === 0;
    });
    const isDone = await Promise.race([
      embedding,
      once(interruptSignal(), 'abort').then(() => false),
    ]);
    if (isDone) process.stdout.write(`${model} is ready, and every record has its vector.\n`);
    return isDone ? EXIT.done : EXIT.stopped;
  } finally {
    await memories.close();
  }
}
