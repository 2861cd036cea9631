import { unescape } from 'node:querystring';

/** Undefined unless the text is an http or https address. */
export function httpUrlOf(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

/** The user name and password in a URL, encoded for a `Basic` header. Empty if it has neither. */
export function loginOf({ username, password }: URL): string {
  if (!username && !password) return '';
  return Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64');
}

export function authorizationOf(url: URL): string | undefined {
  const login = loginOf(url);
  return login ? `Basic ${login}` : undefined;
}
