import picomatch from 'picomatch';

/** Whether a scope names this path of the folder, or a folder above it. */
export function isInScope(path: string, scopes: readonly string[]): boolean {
  return scopes.some((scope) => {
    const pattern = scope.replace(/^\.(\/|$)/, '').replace(/\/$/, '') || '**';
    return picomatch.isMatch(path, [pattern, `${pattern}/**`], { dot: true });
  });
}
