import { Profile } from '../../protocol/task.js';
import { cachedFileReader } from '../../runtime/file-cache.js';
import type { ToolSpec } from '../model/model.js';

export type OpenProfile = Omit<Profile, 'tools'> & { tools: ToolSpec[] };

export const readProfile = cachedFileReader((content): OpenProfile => {
  const profile = Profile.parse(content);
  return { ...profile, tools: JSON.parse(profile.tools) as ToolSpec[] };
});
