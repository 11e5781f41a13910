import tlds from "tlds" with { type: "json" };
import { spanOf, type TextSpan } from "./spans";

/** Real top-level domains that, after an `@`, are usually a property, file extension or systemd unit. */
const CODE_TLDS = /^(?:call|data|dot|java|map|mov|new|next|prod|read|target|total|zip)$/;
const EMAIL_TLDS = new Set([...tlds.filter((tld) => !CODE_TLDS.test(tld)), "example", "test"]);

const LOCAL_CHARACTER = String.raw`[\w.%+\u00c0-\u024f-]`;
/** Matches only at the start of a word, with bounded repetitions, so the search takes linear time. */
const ADDRESS = new RegExp(
  String.raw`(?:(?<!${LOCAL_CHARACTER}|\\)|(?<=\\[nrt]))${LOCAL_CHARACTER}{1,64}@(?:[a-z\d-]{1,63}\.){1,8}([a-z]{2,24})(?![a-z\d])`,
  "gi",
);

/** Logins, images (`logo@2x.png`), versions (`pkg@1.2.sh`), SSH algorithms and service accounts. */
const NOT_A_MAILBOX =
  /^(?:git|root|ubuntu|ec2-user|postgres)@|@\d+x?\.\d|@\dx\.|@(?:openssh\.com|libssh\.org)$|\.gserviceaccount\.com$/i;
/** A call such as `a@b.dot(c)`, or a host with its path or port. */
const CONTINUES_AS_CODE = /^(?:\(|:[\w~/.])/;
const IN_A_URL = /:\/\/[^\s"'<>(),;|]*$/;
const NAMES_A_HOST = /(?:host|server|remote|target|proxyjump)["']?\s{0,4}[:=]?\s{0,4}["']?$/i;

const REMOTE_COMMAND = /(?<![\w-])(ssh|sftp|mosh|autossh|sshfs|ssh-copy-id|scp|rsync)((?: +\S+)* +)["']?$/;
const PLAIN_WORD = /^[a-z][a-z',]*[.,]?$/i;

/** Tells `ssh -p 22 user@host` from "I cannot ssh there, so ask dana@example.com". */
function isCommandArgument(line: string): boolean {
  const [, command = "", rest] = REMOTE_COMMAND.exec(line) ?? [];
  if (rest === undefined) return false;
  const words = rest.split(" ").filter(Boolean);
  const prose = words.filter((word, index) => PLAIN_WORD.test(word) && !words[index - 1]?.startsWith("-"));
  return prose.length <= (/scp|rsync/.test(command) ? 2 : 0);
}

/** How many characters before an address are searched for a command such as `ssh`. */
export const EMAIL_LOOKBEHIND = 300;

/** People's email addresses. A `user@host` in a command or a URL is not one. */
export function findEmails(text: string): TextSpan[] {
  if (!text.includes("@")) return [];
  return Array.from(text.matchAll(ADDRESS)).flatMap((match) => {
    const { index, 0: address, 1: tld = "" } = match;
    if (!EMAIL_TLDS.has(tld.toLowerCase()) || NOT_A_MAILBOX.test(address)) return [];
    const after = text.slice(index + address.length, index + address.length + 2);
    // A command goes on after a line that ends with a backslash.
    const before = text.slice(Math.max(0, index - EMAIL_LOOKBEHIND), index).replace(/\\\r?\n\s*/g, " ");
    const line = before.slice(before.lastIndexOf("\n") + 1);
    const isHost = CONTINUES_AS_CODE.test(after) || IN_A_URL.test(line) || NAMES_A_HOST.test(line.slice(-24));
    return isHost || isCommandArgument(line) ? [] : spanOf(match, "email address");
  });
}

/** Lower-cases an address for comparison, and strips any Markdown marks in front of it. */
export const normalizeEmail = (address: string): string => address.toLowerCase().replace(/^[_.+-]+/, "");

/** Returns everything shaped like an email address, even inside a command or a URL. */
export const listEmailAddresses = (text: string): string[] =>
  text.includes("@") ? Array.from(text.matchAll(ADDRESS), ([address]) => normalizeEmail(address)) : [];
