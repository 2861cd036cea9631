// Chat clients send requests of their own in the user's name: for a title, tags or suggestions.
// These repeat what the user said earlier, so learning from them would undo updates and forgetting.

/** Only the ends of a text are read, where a client puts its instructions. */
const EDGE_CHARS = 400;

/** Open WebUI's, which also wraps answers from documents in one. */
const TASK = /^\s*### Task:/;
const HISTORY_TAG = /<\/(?:chat_?history|conversation(?:_history)?|transcript)>/i;
const USER_LINE = /(?:^[ \t#*>-]{0,9}|"role":\s?")(?:user|human|用户|用戶)[*"]{0,2}[:：,]/im;
const ASSISTANT_LINE = /(?:^[ \t#*>-]{0,9}|"role":\s?")(?:assistant|ai|bot|助手)[*"]{0,2}[:：,]/im;

const MAKE = String.raw`generat|creat|writ|provid|suggest|giv|mak|produc|repl[yi]|respond|return|output|propos|come up`;
const LABEL = String.raw`(?<!job )(?:titles?|tags|follow-?ups?|headline)\b|(?:chat|conversation|thread) (?:a )?(?:\w+ )?name`;
const ASKS_FOR_LABEL = new RegExp(
  String.raw`\b(?:${MAKE})[^.!?\n]{0,80}\b(?:${LABEL})|\btitle generat|` +
    String.raw`\b(?:summari[sz]e|name|title|label|tag) (?:this|the)(?: \w+)? (?:chat|conversation|dialog|exchange|thread)|` +
    String.raw`\b(?:titel|titre|t[ií]tulo|titolo)\b|заголов|标题|標題|タイトル|제목`,
  'i',
);
const NAMES_CHAT =
  /\b(?:chat|conversa|dialog|exchange|thread|message|query|gespräch|unterhaltung)|чат|диалог|对话|對話|会话|聊天|会話|대화/i;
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

export function isBackgroundRequest({ instructions, text, hasHistory }: Request): boolean {
  const hasTranscript =
    HISTORY_TAG.test(text) || (USER_LINE.test(text) && ASSISTANT_LINE.test(text));
  if (TASK.test(text) || hasTranscript) return true;
  // After a history, a request for a title has no need to repeat it.
  if (hasHistory) return false;
  const edges = `${text.slice(0, EDGE_CHARS)}\n${text.slice(-EDGE_CHARS)}`;
  const job = OPENING.exec(instructions.trim())?.[0] ?? '';
  const isForLabel =
    ASKS_FOR_LABEL.test(job) && !/follow-?up.*\b(?:end|after|when|each|every)\b/i.test(job);
  return (
    (isForLabel && NAMES_CHAT.test(instructions)) ||
    (ASKS_FOR_LABEL.test(edges) && NAMES_CHAT.test(edges))
  );
}
