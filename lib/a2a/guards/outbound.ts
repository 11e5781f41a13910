// The outbound guard. It takes credentials and third parties' email addresses out of what leaves an agent.
import type { Part } from "../model/message";
import { findAssignedSecrets } from "./assignments";
import { addressKey, findEmails } from "./emails";
import { findKeys } from "./key-shapes";
import { fileText, isFile, mapStrings, proseOf, withProse } from "./parts";
import { findPrivateKeys } from "./private-keys";
import { mergeSpans, replaceSpans, type Span } from "./spans";

const REDACTED = "[redacted]";

export type RedactOptions = {
  /** Says which email addresses to take out, given each in lower case. Without it, none is. */
  hidesAddress?(address: string): boolean;
  /** What came just before, in a stream. It is read, since it may name what follows, but it is not returned. */
  before?: string;
};

function findSecrets(text: string, { hidesAddress }: RedactOptions = {}): Span[] {
  const emails = hidesAddress
    ? findEmails(text).filter(({ start, end }) => hidesAddress(addressKey(text.slice(start, end))))
    : [];
  return mergeSpans([...findPrivateKeys(text), ...findKeys(text), ...findAssignedSecrets(text), ...emails]);
}

/** Redacts texts that follow one another with nothing between them. */
function redactChunks(texts: string[], kinds: Set<string>, options: RedactOptions): string[] {
  const { before = "" } = options;
  const spans = findSecrets(before + texts.join(""), options)
    .filter(({ end }) => end > before.length)
    .map(({ start, end, kind }) => ({
      start: Math.max(0, start - before.length),
      end: end - before.length,
      kind,
    }));
  for (const { kind } of spans) kinds.add(kind);
  return replaceSpans(texts, spans, REDACTED);
}

/** The text without its credentials. The kind of each thing that is taken out is added to `kinds`. */
export const redact = (text: string, kinds = new Set<string>(), options: RedactOptions = {}): string =>
  redactChunks([text], kinds, options).join("");

export type GuardedParts = {
  parts: Part[];
  /** The kinds of secret that were taken out of texts and data. */
  redacted: string[];
  /** The names of the files that were withheld. */
  withheld: string[];
};

/** Whether the chunks of one file hold a credential. `before` is the part of it that came earlier. */
const holdsCredential = (files: Part[], before = ""): boolean =>
  findSecrets(before + files.map(fileText).join("")).length > 0;

/**
 * Guards the parts of one message or artifact. Prose and data are redacted. A file is never rewritten: one that
 * holds a credential is withheld whole, and a text that says so takes its place.
 */
export function guardParts(
  parts: Part[],
  options: RedactOptions & { fileBefore?: string } = {},
): GuardedParts {
  const kinds = new Set<string>();
  const { hidesAddress, fileBefore = "" } = options;
  // Parts may be the chunks of one text, or separate texts, so they are read both ways.
  const chunks = redactChunks(proseOf(parts), kinds, options);
  const texts = chunks.length > 1 ? chunks.map((text) => redact(text, kinds, { hidesAddress })) : chunks;

  const files = parts.filter(isFile);
  const tainted = files.filter((file) => holdsCredential([file]));
  // Only a file's first chunk need have its name.
  const nameOf = new Map<Part, string>();
  for (const [index, file] of files.entries())
    nameOf.set(file, file.filename || nameOf.get(files[index - 1] ?? file) || "a file with no name");
  const chunksOf = (name: string) => files.filter((file) => nameOf.get(file) === name);
  const withheld = [...new Set(nameOf.values())].filter((name) => {
    const own = chunksOf(name);
    if (own.some((file) => tainted.includes(file))) return true;
    return (own.length > 1 || fileBefore !== "") && holdsCredential(own, fileBefore);
  });

  const redactValue = (text: string, key?: string) => redact(text, kinds, { before: key && `${key}="` });
  const guarded = withProse(parts, texts).flatMap((part): Part | Part[] => {
    const name = nameOf.get(part);
    if (name !== undefined && withheld.includes(name))
      return part === chunksOf(name)[0]
        ? { text: `[Withheld, since it holds a credential: ${redact(name)}]` }
        : [];
    const { text: _, raw: __, url: ___, ...described } = part;
    return { ...part, ...mapStrings(described, redactValue) };
  });
  return {
    parts: guarded,
    redacted: [...kinds],
    withheld: withheld.map((name) => redact(name).slice(0, 200)),
  };
}
