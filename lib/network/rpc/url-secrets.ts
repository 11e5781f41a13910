/** The parts of a URL that may be a password or an API key. */
export function findUrlSecrets(url: string): string[] {
  const { pathname, search, username, password } = new URL(url);
  const keys = `${pathname}${search}/${username}/${password}`
    .split(/[/?&=]/)
    .filter((part) => part.length >= 8);
  return password || keys.length > 0 ? [url, ...keys] : [];
}

export const redactUrlSecrets = (text: string, secrets: string[]): string =>
  secrets.reduce((clean, secret) => clean.replaceAll(secret, "…"), text);
