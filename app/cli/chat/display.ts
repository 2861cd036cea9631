import { homedir } from 'node:os';
import type { Turn } from '../../../protocol/conversation.js';
import type { Listing } from '../../services/assistant/conversations.js';
import { oneLine, table } from '../../../agent/text/terminal.js';

const TITLE_COLUMNS = 40;

export function describeConversations(listings: Listing[]): string {
  if (listings.length === 0) return 'There are no conversations.';
  const rows = listings.map(({ id, updatedAt, turns, open, folder, title }) => [
    id,
    `${updatedAt.slice(0, 'YYYY-MM-DDThh:mm'.length)}Z`,
    open === undefined ? `${turns}` : `${turns} + 1 open`,
    oneLine(folder.replace(`${homedir()}/`, '~/')),
    oneLine(title, TITLE_COLUMNS),
  ]);
  return table([['Id', 'Last used', 'Turns', 'Folder', 'First message'], ...rows]).join('\n');
}

export function describeTurns(turns: Turn[]): string {
  const replyOf = ({ ending, reply }: Turn): string =>
    ending === 'answered' ? reply : `(${ending}) ${reply}`;
  return turns.map((turn) => `${turn.text.replace(/^/gm, '> ')}\n${replyOf(turn)}\n`).join('\n');
}
