// Chat clients send requests of their own in the user's name: for a title, tags or suggestions.
// These repeat what the user said earlier, so learning from them would undo updates and forgetting.
import { hasCue } from '../../../actors/memory/language/cues.js';

/** Only the ends of a text are read, where a client puts its instructions. */
const EDGE_CHARS = 400;

/** Open WebUI's, which also wraps answers from documents in one. */
const TASK = /^\s*### Task:[ \t]*\r?\n/;
const HISTORY_TAG = /<\/(?:chat_?history|conversation(?:_history)?|transcript)>/i;
const USER_LINE = /(?:^[ \t#*>-]{0,9}|"role":\s?")(?:user|human|用户|用戶)[*"]{0,2}[:：,]/im;
const ASSISTANT_LINE = /(?:^[ \t#*>-]{0,9}|"role":\s?")(?:assistant|ai|bot|助手)[*"]{0,2}[:：,]/im;

const MAKE = String.raw`generat|creat|writ|provid|suggest|giv|mak|produc|repl[yi]|respond|return|output|propos|come up`;
const LABEL = String.raw`(?<!job )(?:titles?|tags|headline)\b|(?:chat|conversation|thread) (?:a )?(?:\w+ )?name`;
const ASKS_FOR_LABEL = new RegExp(
  String.raw`\b(?:${MAKE})[^.!?\n]{0,80}\b(?:${LABEL})|\btitle generat|` +
    String.raw`\b(?:summari[sz]e|name|title|label|tag) (?:this|the)(?: \w+)? (?:chat|conversation|dialog|exchange|thread)|` +
    String.raw`\b(?:titel|titre|t[ií]tulo|titolo)\b|заголов|标题|標題|タイトル|제목`,
  'i',
);
const NAMES_CHAT =
  /\b(?:this|the|our|following|above|user's) (?:\w+ )?(?:chat|conversation|dialog(?:ue)?|exchange|thread|message|query)\b|\b(?:conversa(?:ci|ç|zi)|(?:cette|la) conversation|gespräch|unterhaltung)|чат|диалог|对话|對話|会话|聊天|会話|대화/i;
/** An assistant's own instructions may mention titles too, but do not open with the job. */
const OPENING = /^(?:[^.!?。\n]{0,200}[.!?。\n]?){1,2}/;

export interface Request {
  /** The system prompt. */
  instructions: string;
  /** The last user message. */
  text: string;
  /** Whether the assistant has spoken before it. */
  hasHistory: boolean;
}

/** Whatever a client may want done with an old message. */
const NAMES_TASK =
  /\b(?:title|tags?\b|label|headline|summar|keyword|topic|emoji|follow-?up|quer(?:y|ies)|name (?:for|th)|classif|extract)|总结|總結|摘要|要約/i;
/** A client's template may speak in the first person too. */
const BRIEFS = /\b(?:I(?: will|'ll| am going to| want you| need you)|give me)\b/gi;

/**
 * Who wrote a request. One that is `unsure` is learned from, but brings back nothing that was
 * forgotten or replaced. So only the plainest cases need be taken for a client's.
 */
export function authorOf({
  instructions,
  text,
  hasHistory,
}: Request): 'user' | 'client' | 'unsure' {
  if (TASK.test(text) || HISTORY_TAG.test(text)) return 'client';
  const edges = `${text.slice(0, EDGE_CHARS)}\n${text.slice(-EDGE_CHARS)}`;
  const job = OPENING.exec(instructions.trim())?.[0] ?? '';
  const authorBy = (start: RegExp): 'client' | 'unsure' => {
    const [lead = ''] = text.slice(0, EDGE_CHARS).split(start);
    return hasCue(lead.replace(BRIEFS, ''), 'speaker') ? 'unsure' : 'client';
  };
  if (USER_LINE.test(text) && ASSISTANT_LINE.test(text)) return authorBy(USER_LINE);
  // After a history, a request for a title has no need to repeat it.
  if (!hasHistory) {
    if (ASKS_FOR_LABEL.test(job) && NAMES_CHAT.test(instructions)) return 'client';
    if (ASKS_FOR_LABEL.test(edges) && NAMES_CHAT.test(edges)) return authorBy(ASKS_FOR_LABEL);
  }
  const ends = `${job}\n${edges}`;
  return NAMES_TASK.test(ends) || ASKS_FOR_LABEL.test(ends) ? 'unsure' : 'user';
}
