// Credentials that are told by the name that they are given: `password = "…"`, `Bearer …`, `user:…@host`.
import { isGeneratedSecret, isPassword } from "./literals";
import { matchAt, type Span } from "./spans";

const PASSWORD = "pass(?:word|wd|phrase)|(?<![a-z])(?:pwd|pass)|(?<=db|my)pwd";
const KEY_USES = "api|app|access|account|admin|auth|client|consumer|encryption|license|master|private|priv";
const KEY_NAMES = `(?:${KEY_USES}|secret|service|signing|subscription)[_ -]?key(?:[_-](?:base|data))?`;
const NAME = `(?<password>${PASSWORD})|${KEY_NAMES}|secret|token|credentials?|authorization|(?<![a-z])auth|_key`;

const QUOTE = String.raw`\\?["'\x60]`;
/** What may stand between a name and its value, in code, configuration, a command line, XML or prose. */
const SIGN = [
  String.raw`(?:${QUOTE})?[\]*]{0,2}[ \t]{0,20}(?:(?:: ?[\w&]{1,20} ?)?(?:=>|={1,3})|:=?|：)\*{0,2}[ \t]{0,20}`,
  String.raw`(?<=(?:^|\s)--?[\w-]{1,30}) `,
  `${QUOTE}(?:, ?| value=)(?=${QUOTE})`,
  " is:? ",
  ">",
].join("|");
const SCHEME = "(?:bearer|basic|token|bot) ";

const ASSIGNMENT = new RegExp(
  `(?:(?<name>${NAME})(?:[_-](?:prod|live|dev|value|\\d))?(?:${SIGN})(?<quote>[brf]?${QUOTE}|\\*\\*)?(?:${SCHEME})?|\\bbearer )`,
  "gi",
);

/** Tokens that only mark a place in a list, and keys that are public or are no more than a name. */
const NOT_SECRET =
  /(?:page|paging|next|continuation|cursor|sync|resume|idempotency|request|action|public[_-]?key|public|pub|publishable|cache|sort|primary|partition|foreign|gpg|host|site)[_-]?$|::\w*$/i;

/** A bare `_key` is a secret's name only in an environment variable, such as `STRIPE_KEY`. */
const isSecretName = (name: string, before: string): boolean =>
  !NOT_SECRET.test(before) && (name === "_KEY" || name.toLowerCase() !== "_key");

const QUOTED = /[^\s"'`\\]{1,8192}/y;
const PLAIN = /[\w+/.~-]{1,8192}={0,2}/y;
/** A password may have symbols in it, but not those that code and markup have. */
const WITH_SYMBOLS = /(?:[^\s"'`\\()[\]{}<>,;&|\u0080-\uffff]|&(?![\w-]{1,30}=|&)){1,128}/y;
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

function findAssigned(text: string): Span[] {
  const spans: Span[] = [];
  for (const { index, 0: matched, groups = {} } of text.matchAll(ASSIGNMENT)) {
    const start = index + matched.length;
    if (start < (spans.at(-1)?.end ?? 0)) continue;
    const { name = "", password, quote } = groups;
    const value = valueAt(text, start, quote !== undefined);
    if (value.length < 7 || !isSecretName(name, text.slice(Math.max(0, index - 24), index))) continue;
    // Outside an assignment, as in "the password is base64-encoded", only a random value counts.
    const assigned = password && /[:=：>]|^\S+ $/.test(matched);
    if (
      assigned
        ? isPassword(value)
        : isGeneratedSecret(value) || (password && / is/.test(matched) && isStrong(value))
    )
      spans.push({ start, end: start + value.length, kind: password ? "password" : "secret" });
  }
  return spans;
}

const isStrong = (value: string): boolean => /^[^-]+$/.test(value) && isPassword(value);

const USER_AND_PASSWORD =
  /(?:(?<=[a-z]:\/\/)[^\s:/@"'<>]{0,100}:([^\s/@"'<>]{7,256})(?=@)|(?<= (?:-u|--user) ["']?)[\w.@+-]{1,100}:([^\s"']{7,256}))/dg;

/** Passwords and keys that follow their names, and those in a URL or after `curl -u`. */
export function findAssignedSecrets(text: string): Span[] {
  const logins = Array.from(text.matchAll(USER_AND_PASSWORD)).flatMap(({ indices }) => {
    const [start, end] = indices?.[1] ?? indices?.[2] ?? [0, 0];
    return isPassword(text.slice(start, end)) ? { start, end, kind: "password" } : [];
  });
  return [...findAssigned(text), ...logins];
}
