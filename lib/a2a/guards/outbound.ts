// The outbound guard. It redacts credentials and third parties' email addresses from an agent's output.
import type { Part } from "../task/message";
import { findApiKeys } from "./api-keys";
import { findAssignedSecrets } from "./assigned-secrets";
import { findEmails, normalizeEmail } from "./emails";
import { continuesFile, fileText, isFilePart, mapStrings, proseOf, replaceProseTexts } from "./parts";
import { findPrivateKeys } from "./private-keys";
import { mergeSpans, replaceSpans, type TextSpan } from "./spans";

const REDACTED = "[redacted]";

export type RedactOptions = {
  /** Decides whether to redact an email address, which is passed in lower case. By default none is. */
  hidesAddress?(address: string): boolean;
  /** The preceding text of a stream. It may name a secret that follows, so it is scanned but not returned. */
  before?: string;
};

function findSecrets(text: string, { hidesAddress }: RedactOptions = {}): TextSpan[] {
  const emails = hidesAddress
    ? findEmails(text).filter(({ start, end }) => hidesAddress(normalizeEmail(text.slice(start, end))))
    : [];
  return mergeSpans([findPrivateKeys(text), findApiKeys(text), findAssignedSecrets(text), emails].flat());
}

/** Redacts consecutive chunks as one text, so that a secret split between chunks is found. */
function redactChunks(texts: string[], kinds: Set<string>, options: RedactOptions): string[] {
  const { before = "" } = options;
  const offset = before.length;
  const spans = findSecrets(before + texts.join(""), options)
    .filter(({ end }) => end > offset)
    .map(({ start, end, kind }) => ({ start: Math.max(0, start - offset), end: end - offset, kind }));
  for (const { kind } of spans) kinds.add(kind);
  return replaceSpans(texts, spans, REDACTED);
}

/** Redacts the credentials in a text, and adds the kind of each one to `kinds`. */
export const redact = (text: string, kinds = new Set<string>(), options: RedactOptions = {}): string =>
  redactChunks([text], kinds, options).join("");

export const formatWithheldNotice = (name: string): string =>
  `[Withheld, since it holds a credential: ${name}]`;

export type GuardedParts = {
  parts: Part[];
  /** The kinds of secret that were redacted from text and data. */
  redacted: string[];
  /** The names of the files that were withheld. */
  withheld: string[];
};

/** Returns the files that contain a credential, each as a list of its chunks. */
function filesWithCredentials(parts: Part[]): Part[][] {
  const files: Part[][] = [];
  for (const part of parts.filter(isFilePart)) {
    const chunks = files.at(-1);
    if (chunks?.[0] && continuesFile(chunks[0], part)) chunks.push(part);
    else files.push([part]);
  }
  const texts = files.map((chunks) => chunks.map(fileText).join(""));
  // Two unnamed files may really be one, so a credential that spans them counts against both.
  const unnamed = texts.map((text, index) => (files[index]?.[0]?.filename ? "\n" : text));
  const cut = files.length > 1 ? replaceSpans(unnamed, findSecrets(unnamed.join("")), "") : unnamed;
  return files.filter(
    (_, index) => cut[index] !== unnamed[index] || findSecrets(texts[index] ?? "").length > 0,
  );
}

/**
 * Guards the parts of one message or artifact. Prose and data are redacted. A file is never rewritten: if it
 * contains a credential, the whole file is withheld and replaced by a notice.
 */
export function guardParts(parts: Part[], options: RedactOptions = {}): GuardedParts {
  const kinds = new Set<string>();
  const { hidesAddress } = options;
  // Parts may be chunks of one text or separate texts, so they are scanned both joined and one by one.
  const chunks = redactChunks(proseOf(parts), kinds, options);
  const texts = chunks.length > 1 ? chunks.map((text) => redact(text, kinds, { hidesAddress })) : chunks;

  const withheld: string[] = [];
  const replacements = new Map<Part, Part[]>();
  for (const chunks of filesWithCredentials(parts)) {
    const name = redact(chunks[0]?.filename || "a file with no name").slice(0, 200);
    withheld.push(name);
    const notice = { text: formatWithheldNotice(name) };
    for (const chunk of chunks) replacements.set(chunk, chunk === chunks[0] ? [notice] : []);
  }

  const redactValue = (text: string, key?: string) => redact(text, kinds, { before: key && `${key}="` });
  const guarded = replaceProseTexts(parts, texts).flatMap((part) => {
    const { text: _, raw: __, url: ___, ...described } = part;
    return replacements.get(part) ?? { ...part, ...mapStrings(described, redactValue) };
  });
  return { parts: guarded, redacted: [...kinds], withheld };
}
