import { fieldsOf } from '../../../agent/model/json.js';
import type { Activity } from '../../../agent/loop/events.js';
import { formatDuration } from '../../../benchmarks/report/format.js';
import { describeUnattended } from '../../services/assistant/approval-text.js';
import { fit, oneLine } from '../../../agent/text/terminal.js';
import type { Screen } from './screen.js';

/** Only so much of a text is looked at, for a line of it. */
const MAX_LINE_CHARS = 1000;

/** Shows the reply as it is written, and a line for each thing that is done. */
export function showActivity(screen: Screen, activity: Activity): void {
  const { skill, depth } = activity;
  function line(text: string, level = depth): void {
    const margin = '  '.repeat(level);
    screen.note(fit(margin + oneLine(text.slice(0, MAX_LINE_CHARS)), screen.columns - 1));
  }

  switch (activity.kind) {
    case 'text':
      return screen.write(activity.text);
    case 'take-back':
      return screen.takeBack();
    case 'tool-start':
      screen.endReply();
      return line(`· ${activity.tool} ${gistOf(activity.input)}`);
    case 'tool-end':
      if (activity.outcome !== 'ok') line(`✗ ${activity.text}`, depth + 1);
      return;
    case 'skill-start':
      if (depth > 0) line(`▸ ${skill}`);
      return;
    case 'skill-end': {
      const ending = activity.isDone ? 'finished in' : 'failed after';
      if (depth > 0) line(`◂ ${skill} ${ending} ${formatDuration(activity.seconds)}`);
      return;
    }
    case 'unattended':
      return screen.note(describeUnattended(activity.request).join('\n'));
  }
}

function gistOf(input: unknown): string {
  const values = Object.values(fieldsOf(input));
  return values
    .map((value) => (typeof value === 'string' ? value : JSON.stringify(value)))
    .join(' · ');
}
