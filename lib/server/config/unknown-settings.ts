import { closest, distance } from "fastest-levenshtein";

/** A Hermes Agent's settings that the console does not read, and what to do instead. */
const HERMES_AGENT_SETTINGS = new Map([
  ["A2A_BEARER_TOKEN", "To require that token of callers, set A2A_AUTH_TOKEN."],
  ["A2A_PEER_TOKENS", 'Make a token for each caller with "token create".'],
  ["A2A_TRUSTED_PEERS", "Every caller with a token is let in."],
  ["A2A_HOST", "Use --host."],
  ["A2A_PUBLIC_URL", "Set HERMES_PUBLIC_URL."],
  ["A2A_REPLY_TIMEOUT", "Set A2A_REPLY_WINDOW."],
  ["A2A_AGENT_NAME", "Set A2A_AGENT to the agent's ENS name."],
  ["A2A_MAX_PINGPONG_TURNS", "Set the turns for each context on the agent's A2A tab."],
  ["TELEGRAM_HOME_CHANNEL_THREAD_ID", "Notices go to the chat itself, not to that topic."],
]);

const KNOWN_PREFIXES =
  /^(A2A|HERMES|ZEROG|WALLETCONNECT|TELEGRAM|DISCORD|SLACK|SIGNAL)_|_HOME_(CHANNEL|ROOM)/i;

const sortedLetters = (name: string): string => [...name].sort().join("");

/** Returns the setting that `name` is probably a typo of, if any. */
function findIntendedName(name: string, known: string[]): string | undefined {
  const typed = name.toUpperCase().replace(/[-.]/g, "_");
  const nearest = closest(typed, known);
  const edits = distance(typed, nearest);
  // Two edits can turn a short name into another program's variable, such as A2A_PORT into APP_PORT.
  const maxEdits = typed.length >= 12 || sortedLetters(typed) === sortedLetters(nearest) ? 2 : 1;
  return edits <= maxEdits ? nearest : undefined;
}

/** Returns warnings for the names that resemble a setting but are not one. */
export function unknownSettingWarnings(names: string[], known: string[]): string[] {
  const warnings: string[] = [];
  const others: string[] = [];
  for (const name of names.filter((each) => !known.includes(each)).sort()) {
    const advice = HERMES_AGENT_SETTINGS.get(name);
    const intended = findIntendedName(name, known);
    if (advice) warnings.push(`${name} is a Hermes Agent's setting, and is not used here. ${advice}`);
    else if (intended) warnings.push(`${name} is not a setting, and is not used. Did you mean ${intended}?`);
    else if (KNOWN_PREFIXES.test(name)) others.push(name);
  }
  if (others.length === 0) return warnings;
  if (others.length === 1)
    return [...warnings, `${others[0]} is not a setting of the console, and is not used.`];
  return [...warnings, `${others.join(", ")} are not settings of the console, and are not used.`];
}
