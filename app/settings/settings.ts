import { loadConfigFile, type ConfigFile } from './config-file.js';
import { Home, loadEnvironment, type Environment } from './environment.js';

/** All that the user has set, apart from flags. */
export interface UserSettings {
  environment: Environment;
  home: Home;
  file: ConfigFile;
}

export async function loadSettings(overrides?: Environment): Promise<UserSettings> {
  const environment = await loadEnvironment(overrides);
  const home = new Home(environment);
  return { environment, home, file: await loadConfigFile(home.root) };
}
