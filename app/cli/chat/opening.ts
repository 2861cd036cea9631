import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { follow, isWithin } from '../../../agent/tools/permissions/paths.js';
import { codeOf, InputError, messageOf } from '../../../protocol/errors.js';
import { MEMORY_LIMITS, UserName } from '../../../protocol/memory/index.js';
import type { Catalogue } from '../../../protocol/skills.js';
import { loadAgents } from '../../services/agents/load.js';
import {
  Assistant,
  DEFAULT_USER,
  type AssistantOptions,
} from '../../services/assistant/assistant.js';
import { Conversations, type Conversation } from '../../services/assistant/conversations.js';
import { agentsOf } from '../../services/schedules/agents.js';
import type { Home } from '../../settings/environment.js';
import { trustIn } from '../../settings/trust.js';
import { TrustedFolders } from '../../settings/trusted-folders.js';

const MAX_FILES = 30;

export interface TalkOptions {
  config?: string;
  resume?: string;
  continue?: boolean;
  user?: string;
}

export interface Opening {
  assistant: Assistant;
  catalogue: Catalogue;
  conversation: Conversation;
  user: string;
  folder: string;
  config?: string;
}

/** Opens the assistant, and claims the conversation that the flags ask for. */
export async function openTalk(options: TalkOptions, hooks: AssistantOptions): Promise<Opening> {
  if (options.user !== undefined && !UserName.safeParse(options.user).success) {
    throw new InputError(`--user is 1 to ${MEMORY_LIMITS.user} characters, and not only spaces.`);
  }
  const { user: settings, catalogue } = await loadAgents({ config: options.config });
  const config = options.config && resolve(options.config);
  const folder = await realpath('.');
  const assistant = await Assistant.open(settings, hooks);
  try {
    const conversations = new Conversations(assistant);
    const id = options.continue ? await latestIn(folder, conversations, options) : options.resume;
    const earlier = id === undefined ? null : await (await conversations.find(id)).overview();
    const user = options.user ?? earlier?.user ?? DEFAULT_USER;
    if (earlier && earlier.user !== user) {
      throw new InputError(`Conversation ${id} is that of the user ${earlier.user}, not ${user}.`);
    }
    if (config !== undefined || earlier?.config === undefined) {
      assistant.requireModel(catalogue);
      const conversation = await (id === undefined
        ? conversations.begin()
        : conversations.resume(id));
      return { assistant, catalogue, conversation, user, folder, config };
    }
    await requireTrust(earlier.config, earlier.folder, settings.home);
    options = { user, resume: id, config: earlier.config };
  } catch (error) {
    await assistant.close();
    throw error;
  }
  // A conversation goes on with the agents that it last had.
  await assistant.close();
  return openTalk(options, hooks);
}

/** Seen from elsewhere, a folder's own agent file would pass for one that the user wrote. */
export async function requireTrust(config: string, lastFolder: string, home: Home): Promise<void> {
  const spellings = [config, await realpath(config).catch(() => config)];
  const here = await realpath('.');
  const trusted = (await new TrustedFolders().list()).reverse();
  const folder = [lastFolder, here, ...trusted].find((each) =>
    spellings.some((path) => isWithin(each, path)),
  );
  if (folder === undefined || folder === here) return;
  if (!(await trustIn(folder)).isGiven) {
    throw new InputError(
      `Its agents are those of ${config}, in a folder that you have not trusted. ` +
        `Resume it in ${folder}, or name the agents with --config.`,
    );
  }
  // Loading them there throws if they have changed since they were approved.
  await agentsOf({ folder, config }, home, () => {});
}

/** The real paths of files that the user names. */
export async function namedFiles(paths: string[]): Promise<string[]> {
  if (paths.length > MAX_FILES) throw new InputError(`A message may have ${MAX_FILES} files.`);
  const found = new Set<string>();
  for (const path of paths) {
    const { absolute } = follow(process.cwd(), path);
    const stats = await stat(absolute).catch((cause: unknown) => {
      const why = codeOf(cause) === 'ENOENT' ? 'there is no such file' : messageOf(cause);
      throw new InputError(`Cannot attach ${path}: ${why}.`, { cause });
    });
    if (!stats.isFile()) throw new InputError(`Cannot attach ${path}: it is not a regular file.`);
    found.add(absolute);
  }
  return [...found];
}

async function latestIn(
  folder: string,
  conversations: Conversations,
  { user = DEFAULT_USER }: TalkOptions,
): Promise<string> {
  const listings = await conversations.list();
  const latest = listings.find((listing) => listing.folder === folder && listing.user === user);
  if (!latest) throw new InputError('There is no conversation in this folder to continue.');
  return latest.id;
}
