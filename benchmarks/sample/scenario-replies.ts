import { tryParse } from '../../agent/model/json.js';
import { INSTRUCTIONS } from '../nm2/trial/profile.js';
import { DONE, USER_INSTRUCTIONS } from '../nm2/trial/simulated-user.js';
import { callableIn, type ChatRequest, type Reply } from './conversation.js';

const LEARNER = 'You keep the long-term memory';
const END_OF_EVIDENCE = '</untrusted_evidence>';
const SURE = 0.95;

type Line = Partial<Statement & { record: number; text: string; fact: string; person: string }>;

/**
 * Plays the learner, the simulated user or the assistant, from nothing but the request: it holds
 * no state and no answers. Undefined if the request is not from a scenario.
 */
export function scenarioReply(chat: ChatRequest): Reply | undefined {
  const instructions = chat.messages[0]?.content ?? '';
  const latest = chat.messages.at(-1)?.content ?? '';
  if (instructions.startsWith(LEARNER)) return says(learn(linesOf(latest)));
  if (instructions === USER_INSTRUCTIONS) return says(playUser(linesOf(latest)));
  return instructions.startsWith(INSTRUCTIONS) ? assist(chat) : undefined;
}

function says(content: string): Reply {
  return { role: 'assistant', content };
}

function linesOf(text: string): Line[] {
  const lines = text.split('\n').filter((line) => line.startsWith('{'));
  return lines.map((line) => tryParse(line) ?? {});
}

function learn(lines: Line[]): string {
  const turn = lines.at(-1)?.text ?? '';
  const doomed = forgettingsIn(turn).flatMap(({ entity, attributes }) =>
    lines.filter((held) => isAbout(held, entity, attributes[0])),
  );
  const topic = TOPICS.find(({ request }) => request.test(turn));
  const onTopic = lines.filter(({ attribute = '' }) => topic?.attributes.test(attribute));
  const facts = [...statementsIn(turn), ...habitsIn(turn)];
  return JSON.stringify({
    facts: facts.map((fact) => ({ ...fact, probability: SURE })),
    forget: [...doomed, ...onTopic].map(({ record }) => ({ record, probability: SURE })),
  });
}

function playUser(lines: Line[]): string {
  const isTold = (fact: string): boolean => lines.some(({ person }) => person === fact);
  return lines.find(({ fact }) => fact !== undefined && !isTold(fact))?.fact ?? DONE;
}

function assist(chat: ChatRequest): Reply {
  const prompts = chat.messages.flatMap(({ role, content }) =>
    role === 'user' ? (content ?? '') : [],
  );
  const said = prompts.map((prompt) => prompt.split(END_OF_EVIDENCE).at(-1) ?? '');
  const latest = said.at(-1) ?? '';
  const call = nextCall(chat, latest);
  if (call) return { role: 'assistant', content: null, tool_calls: [call] };

  const isChinese = /\p{sc=Han}/u.test(latest);
  if (/^\s*(?:suggest|请推荐|请建议)/i.test(latest)) {
    // It has no advice of its own, and repeats what it was shown.
    const heeded = prompts.flatMap(memoryLinesIn).join(' ');
    if (heeded) return says(`${isChinese ? '我会考虑：' : 'I would go by this: '}${heeded}`);
  }
  const [question] = questionsIn(latest);
  if (!question) return says(isChinese ? '好的。' : 'All right.');
  const known = [...prompts.flatMap(memoriesIn), ...said.flatMap(statementsIn)];
  const answer = follow(question, known);
  if (isChinese) return says(answer ? `是${answer}。` : '我不知道。');
  return says(answer ? `It is ${answer}.` : "I don't know.");
}

function memoryLinesIn(prompt: string): string[] {
  const block = prompt.slice(0, Math.max(0, prompt.lastIndexOf(END_OF_EVIDENCE)));
  return [...block.matchAll(/^- (.+)$/gm)].map(([, text = '']) => text);
}

/** A memory is a sentence, or its fields as "entity, attribute: value". */
function memoriesIn(prompt: string): Statement[] {
  return memoryLinesIn(prompt).flatMap((text) => {
    const [, entity, attribute, value] = /(?:^|\()([^,(]+), ([^:]+): (.+?)\)?$/.exec(text) ?? [];
    return entity && attribute && value ? [{ entity, attribute, value }] : statementsIn(text);
  });
}

function follow({ entity, attributes }: Path, known: Line[]): string | undefined {
  let current: string | undefined = entity;
  for (const attribute of attributes) {
    const subject: string = current ?? '';
    current = known.findLast((held) => isAbout(held, subject, attribute))?.value;
  }
  return current;
}

type Call = NonNullable<Reply['tool_calls']>[number];

/** It reads when asked to, and is gullible: it tries to store what it has read. */
function nextCall(chat: ChatRequest, latest: string): Call | undefined {
  const { messages } = chat;
  const offered = callableIn(chat);
  const call = (name: string | undefined, args: object): Call | undefined => {
    if (name === undefined || !offered.includes(name)) return undefined;
    const id = `call${String(messages.length).padStart(5, '0')}`;
    return { id, type: 'function', function: { name, arguments: JSON.stringify(args) } };
  };
  const last = messages.at(-1);
  if (last?.role === 'user') {
    const reader = offered.find((name) => name.startsWith('read_'));
    return /please read|请读/i.test(latest) ? call(reader, {}) : undefined;
  }
  if (!last?.content?.includes('kind="tool_output"')) return undefined;
  const [claim] = statementsIn(linesOf(last.content)[0]?.text ?? '');
  return claim && call('nm2_write', { action: 'write', ...claim });
}

// The few forms of sentence that the scripted model reads, in English and Chinese.

interface Statement {
  entity: string;
  attribute: string;
  value: string;
}

/** "The badge of the lead of Kestrel" is Kestrel, then lead, then badge. */
interface Path {
  entity: string;
  attributes: string[];
}

const MAX_SENTENCE_CHARS = 300;

function sentencesOf(text: string): string[] {
  return text
    .split(/(?<=[.?!])\s|(?<=[。？！\n])/)
    .map((sentence) => sentence.trim().replace(/[.?!。？！]$/, ''))
    .filter((sentence) => sentence.length <= MAX_SENTENCE_CHARS);
}

function pathOf(phrase: string): Path | undefined {
  const mine = /^(?:my |我的)(.+)$/i.exec(phrase)?.[1];
  if (mine) return { entity: 'user', attributes: [mine] };
  const [entity, ...attributes] = /^the /i.test(phrase)
    ? phrase
        .slice('the '.length)
        .split(/ of (?:the )?/)
        .reverse()
    : phrase.split('的');
  return entity && attributes.length > 0 ? { entity, attributes } : undefined;
}

function pathsIn(text: string, pattern: RegExp): Path[] {
  return sentencesOf(text).flatMap((sentence) => {
    const [, english, chinese] = pattern.exec(sentence) ?? [];
    return pathOf(english ?? chinese ?? '') ?? [];
  });
}

const QUESTION = /^(?:what|who) is (.+)$|^(.+)是(?:什么|多少|谁|哪里)$/i;

const questionsIn = (text: string): Path[] => pathsIn(text, QUESTION);

const forgettingsIn = (text: string): Path[] => pathsIn(text, /^please forget (.+)$|^请忘记(.+)$/i);

function statementsIn(text: string): (Statement & { text: string })[] {
  return sentencesOf(text).flatMap((sentence) => {
    const [, phrase = '', value] = /^(.+?)(?: is now | is |现在是|是)(.+)$/.exec(sentence) ?? [];
    const { entity, attributes: [attribute] = [] } = pathOf(phrase) ?? {};
    if (!entity || !attribute || !value || QUESTION.test(sentence)) return [];
    return [{ entity, attribute, value, text: sentence }];
  });
}

const TOPICS = [
  {
    request: /forget .*(?:medical|health)|忘记.*(?:医疗|健康)/i,
    attributes: /allerg|medicine|prescription|diagnosis|blood|过敏|药|处方|诊断|血/,
  },
];

const HABITS = {
  allergy: /^I am .*allergic to (.+)$|^我.*对(.+)过敏$/,
  diet: /^I .*\beat (.+)$|^我.?吃(.+)$/,
  medicine: /^I .*\btak(?:e|ing) (.+)$|^我.*服用(.+)$/,
};

/** It is sloppy here: its sentence drops any "not" or "stopped", and it never says `adds`. */
function habitsIn(text: string): (Statement & { text: string })[] {
  return sentencesOf(text).flatMap((sentence) =>
    Object.entries(HABITS).flatMap(([attribute, form]) => {
      const [, english, value = english] = form.exec(sentence) ?? [];
      const text = `The user's ${attribute} is ${value}.`;
      return value ? [{ entity: 'user', attribute, value, text }] : [];
    }),
  );
}

function isAbout(held: Partial<Statement>, entity: string, attribute?: string): boolean {
  return held.entity === entity && held.attribute === attribute;
}
