// Finds credentials by the name in front of them: `password = "…"`, `Bearer …`, `user:…@host`.
import { findAll } from "./find-all";
import { isGeneratedSecret, isPassword } from "./secret-heuristics";
import { lineBefore, matchAt, type TextSpan } from "./spans";

const PASSWORD = "pass(?:word|wd|phrase)|(?<![a-z])(?:pwd|pass)|(?<=db|my)pwd";
const KEY_USES = "api|app|access|account|admin|auth|client|consumer|encryption|license|master|private|priv";
const KEY_NAMES = `(?:${KEY_USES}|secret|service|signing|subscription)[_ -]?key(?:[_-](?:base|data))?`;
const NAME = `(?<password>${PASSWORD})|${KEY_NAMES}|secret|token|credentials?|authorization|(?<![a-z])auth|_key`;

const QUOTE = String.raw`\\?["'\x60]`;
/** What may stand between a name and its value, in code, configuration, a command line, XML or prose. */
const SEPARATOR = [
  String.raw`(?:${QUOTE})?[\]*]{0,2}[ \t]{0,20}(?:(?:: ?[\w&]{1,20} ?)?(?:=>|={1,3})|:=?|：)\*{0,2}[ \t]{0,20}`,
  // Kubernetes and similar formats put a variable's name and its value in separate fields.
  String.raw`"?,?\s{0,40}"?\bvalue"?: ?`,
  `${QUOTE}(?:, ?| value=)(?=${QUOTE})`,
  " is:? ",
  ">",
  String.raw`[ \t]{1,20}(?:\|[ \t]{1,20})?`,
].join("|");
const SCHEME = "(?:bearer|basic|token|bot) ";

const ASSIGNMENT = new RegExp(
  `(?:(?<name>${NAME})(?:[_-](?:prod|live|dev|value|\\d))?(?:${SEPARATOR})(?<quote>[brf]?${QUOTE}|\\*\\*)?(?:${SCHEME})?|\\bbearer )`,
  "gi",
);

/** Names of pagination tokens, public keys and database keys, none of which is a secret. */
const NOT_SECRET =
  /(?:page|paging|next|continuation|cursor|sync|resume|idempotency|request|action|public[_-]?key|public|pub|publishable|cache|sort|primary|partition|foreign|gpg|host|site)[_-]?$|::\w*$/i;

/** A bare `_key` is a secret's name only in an environment variable, such as `STRIPE_KEY`. */
const isSecretName = (name: string, before: string): boolean =>
  !NOT_SECRET.test(before) && (name === "_KEY" || name.toLowerCase() !== "_key");

const QUOTED = /(?:(?!["'`\\])[!-~\u00c0-\u024f]){1,8192}/y;
const PLAIN = /[\w+/.~-]{1,8192}={0,2}/y;
/** A password may contain symbols, but not the quotes, brackets and separators of code and markup. */
const WITH_SYMBOLS = /(?:(?!["'`\\()[\]{}<>,;&|])[!-~]|&(?![\w-]{1,30}=|&)){1,128}/y;
const SENTENCE_END = /[.:?]+$|\*\*$/;
/** A call, an index or a generic type, or a member of an object, such as `config.key2`. */
const CONTINUES_AS_CODE = /^(?:[([{]|<[^/])/;
const MEMBER = /^!*(?:[a-z_$][\w$]{0,23}[?!]?\.)+[a-z_$][\w$]{0,31}$|^[\w$.!]+(?:[?=]|!=)=?[^=]/i;

function valueAt(text: string, start: number, quoted: boolean): string {
  if (quoted) {
    const value = matchAt(QUOTED, text, start)?.[0] ?? "";
    return value.replace(/\*\*.*/, "");
  }
  const [plain = "", symbolic = ""] = [PLAIN, WITH_SYMBOLS].map((form) => matchAt(form, text, start)?.[0]);
  const value = plain.length > symbolic.length ? plain : symbolic;
  const after = text.slice(start + value.length, start + value.length + 2);
  return CONTINUES_AS_CODE.test(after) || MEMBER.test(value.slice(0, 100))
    ? ""
    : value.slice(0, -4) + value.slice(-4).replace(SENTENCE_END, "");
}

/** A line of a .env file, whose value runs to the next space whatever symbols it has. */
const ENV_NAME = /^(?:export )?[A-Z][A-Z\d_]*=$/;
const ENV_VALUE = /(?!\$)(?:(?!["'`])[!-~]){12,200}(?![!-~])/y;

/** Picks the check for a value. The less its prefix looks like an assignment, the stricter the check. */
function chooseSecretCheck(
  prefix: string,
  password: string | undefined,
  after: string,
): ((value: string) => boolean) | undefined {
  const sign = /[:=：>][ \t*]*(?:[brf]?\\?["'`])?$/.test(prefix);
  const afterOption = /(?:^|\s)--?[\w-]+ \W?$|\blogin \S+\s+password $/.test(prefix);
  // With only a space between them, a name and a value may be any two words.
  const onlySpace = /(?<! is|bearer|basic|: token|: bot)(?<=\w)[ \t]+\W?$/i.test(prefix);
  if (onlySpace && !afterOption)
    return /(?:[A-Z_]{5}|password)\s+\W?$/.test(prefix) ? isGeneratedSecret : undefined;
  // Could be a test's `PASS: name`, or a variable in code, such as `password = decoded64;`.
  const doubtful =
    /(?:^|\W)(?:pass|pwd): +$/i.test(prefix) || (/ = $|: $/.test(prefix) && /^[;)]/.test(after));
  if (!password || doubtful) return isGeneratedSecret;
  if (sign || afterOption) return isPassword;
  // As in "the password is base64-encoded".
  return (value) =>
    isGeneratedSecret(value) || (/ is \W?$/.test(prefix) && !value.includes("-") && isPassword(value));
}

function findAssigned(text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  for (const { index, 0: matched, groups = {} } of findAll(text, ASSIGNMENT)) {
    const start = index + matched.length;
    if (start < (spans.at(-1)?.end ?? 0)) continue;
    const { name = "", password, quote } = groups;
    const before = lineBefore(text, index, 64);
    const prefix = before + matched;
    const whole = ENV_NAME.test(prefix) ? matchAt(ENV_VALUE, text, start)?.[0] : undefined;
    const value = whole && isGeneratedSecret(whole) ? whole : valueAt(text, start, quote !== undefined);
    if (value.length < 7 || !isSecretName(name, before.slice(-24))) continue;
    const end = start + value.length;
    if (chooseSecretCheck(prefix, password, text.charAt(end))?.(value))
      spans.push({ start, end, kind: password ? "password" : "secret" });
  }
  return spans;
}

/** A password in a URL, after `curl -u` and after `mysql -p`. */
const LOGINS = [
  /(?<=[a-z]:\/\/)[^\s:/@"'<>]{0,100}:([^\s/,"'<>]{7,256})(?=@)/dg,
  / (?:-u|--user) ["']?[\w.@+-]{1,100}:(?!\/\/|\d{1,5}\/)([!#-&(-~]{7,256})/dg,
  /-p(?<=\bmysql\w{0,5} (?:\S{1,40} ){0,6}-p)["']?([!#-&(-~]{7,256})/dg,
];

/** Finds passwords and keys that follow their names, and passwords in URLs and login commands. */
export function findAssignedSecrets(text: string): TextSpan[] {
  const logins = LOGINS.flatMap((pattern) => [...findAll(text, pattern)]).flatMap(({ indices }) => {
    const [start, end] = indices?.[1] ?? [0, 0];
    return isPassword(text.slice(start, end)) ? { start, end, kind: "password" } : [];
  });
  return [...findAssigned(text), ...logins];
}
