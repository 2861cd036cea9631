import { html } from '../../../../agent/text/markup.js';
import { CONSOLE_PATH } from '../lazy-console.js';
import { documentOf } from '../frame.js';

export function signInPage(problem?: string): string {
  const body = html`<main class="alone">
    <p class="brand">Lilith <span>console</span></p>
    <h1>Sign in</h1>
    <p class="muted">
      Open the link that <code>lilith serve</code> printed, or give its token: the one that it
      printed, or your <code>LILITH_TOKEN</code>.
    </p>
    ${problem !== undefined && html`<p class="wrong" role="alert">${problem}</p>`}
    <form class="controls" method="post" action="${CONSOLE_PATH}">
      <label class="wide">Token <input type="password" name="key" required autofocus /></label>
      <button class="primary">Sign in</button>
    </form>
  </main>`;
  return documentOf('Sign in', body, 'sign-in.js');
}
