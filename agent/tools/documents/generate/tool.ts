// The doc_gen tool, which turns Markdown into other formats.
import { z } from 'zod';
import { bundled } from '../../../bundle.js';
import type { AssistantContext, Machine } from '../../assistant-context.js';
import { loadDocument, save, unusedName } from '../../files/disk.js';
import { extensionOf } from '../../files/formats/format.js';
import { inChild } from '../../files/in-child.js';
import { formatSize } from '../../files/sizes.js';
import { optionalText } from '../../schemas.js';
import { defineTool, ToolError, type Tool } from '../../tool.js';

const RENDER_MODULE = bundled('render-document');
/** One line that ends so is a path, unless it starts as Markdown does. */
const MARKDOWN_FILE = /^(?![#>*-]+ )(.+)\.(md|markdown|mdx|txt)$/i;
const OTHER_FILE = /^[^\s:]+\.[a-z]{2,5}$/i;

const Format = z.enum(['html', 'pdf', 'docx']);
type Format = z.infer<typeof Format>;

const Request = z.object({
  source: z.string().describe('Markdown, or the path of a .md file'),
  format: z.preprocess(respell, Format).optional(),
  output: optionalText.describe('Path to write'),
});
type Request = z.infer<typeof Request>;

interface Plan {
  /** Absent if the source is the Markdown itself. */
  file: string | undefined;
  format: Format;
  output: string;
}

export function docGen(machine: Machine): Tool {
  return defineTool({
    name: 'doc_gen',
    description: 'Turn Markdown into an HTML, PDF or Word file.',
    effect: 'write',
    input: Request,

    needs(request, { folder }) {
      const { file, output } = planOf(request, folder);
      return { reads: file ? [file] : [], writes: [output], preview: request.source };
    },

    async run(request, { job, resolvePath, signal }: AssistantContext): Promise<string> {
      const { file, format, output } = planOf(request, job.folder);
      const input = file ? await loadDocument(resolvePath(file)) : request.source;
      const render = { module: RENDER_MODULE, input };
      let content: string | Uint8Array;
      if (format === 'docx') {
        content = await inChild<Uint8Array>({ ...render, name: 'renderWord' }, signal);
      } else {
        content = await inChild<string>({ ...render, name: 'renderPage' }, signal);
        if (format === 'pdf') {
          content = await (await import('./pdf.js')).printPdf(content, machine, signal);
        }
      }
      await save(resolvePath(output), content);
      return `Wrote ${formatSize(Buffer.byteLength(content))} to ${output}.`;
    },
  });
}

function planOf({ source, output, ...asked }: Request, folder: string): Plan {
  const [file, stem] = MARKDOWN_FILE.exec(source.trim()) ?? [];
  if (!file && OTHER_FILE.test(source.trim())) {
    throw new ToolError(`${source} is not a Markdown file: its name must end in .md or .txt.`);
  }
  const extension = extensionOf(output ?? '');
  const implied = Format.safeParse(respell(extension)).data;
  const format = asked.format ?? implied ?? 'html';
  if (output && extension && implied !== format) {
    throw new ToolError(`The name of the output must end in .${format}.`);
  }
  if (output?.endsWith('/')) throw new ToolError('The output needs a file name.');
  if (output) return { file, format, output: extension ? output : `${output}.${format}` };
  const name = stem ? `${stem}.${format}` : unusedName(folder, 'document', format);
  return { file, format, output: name };
}

function respell(format: unknown): unknown {
  if (typeof format !== 'string') return format;
  const name = format.toLowerCase().replace(/^\./, '');
  return { word: 'docx', htm: 'html' }[name] ?? name;
}
