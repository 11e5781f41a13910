import { normalize as normalizeEnsip15 } from "viem/ens";
import { defineError } from "./errors";

/** DNS allows 255 bytes. The limit also keeps huge untrusted input away from the normaliser. */
const MAX_NAME_LENGTH = 255;
/** DNS encoding gives a label's length in one byte. */
const MAX_LABEL_BYTES = 255;

/** Names that ENSIP-15 leaves as they are. Most are like this, and unpacking its tables takes long. */
const PLAIN_NAME = /^[a-z0-9]+(?:[.-][a-z0-9]+)*$/;

const normalize = (name: string): string => (PLAIN_NAME.test(name) ? name : normalizeEnsip15(name));

export class InvalidNameError extends defineError("InvalidNameError", "INVALID_NAME") {}

/** The ENSIP-15 form of a name from a document or a record, or `undefined` if it has none. */
export function tryNormalizeName(name: string): string | undefined {
  if (name === "" || name.length > MAX_NAME_LENGTH) return undefined;
  try {
    return normalize(name);
  } catch {
    return undefined;
  }
}

/** Normalises a name that a user typed: ` Bob.ETH ` and `@bob.eth` both become `bob.eth`. */
export function parseName(input: string): string {
  const trimmed = input.trim().replace(/^@/, "");
  if (trimmed === "") throw new InvalidNameError("Enter a name, such as alice.eth.");
  assertNameLength(trimmed);
  let name: string;
  try {
    name = normalize(trimmed);
  } catch (cause) {
    const problem = describeNameError(trimmed, cause);
    throw new InvalidNameError(`"${trimmed}" is not a valid ENS name: ${problem}.`, { cause });
  }
  return assertNameLength(name);
}

/** Like `parseName`, but a bare label is taken to lie under `parent`. */
export function parseNameOrLabel(input: string, parent = "eth"): string {
  const name = parseName(input);
  return name.includes(".") ? name : assertNameLength(`${name}.${parent}`);
}

/** A longer name could be registered, but no reader would accept it. */
export function assertNameLength(name: string): string {
  if (name.length > MAX_NAME_LENGTH) {
    throw new InvalidNameError(
      `A name can have at most ${MAX_NAME_LENGTH} characters, its ending included. This one has ${name.length}.`,
    );
  }
  if (name.split(".").some((label) => new TextEncoder().encode(label).length > MAX_LABEL_BYTES))
    throw new InvalidNameError(`This name is too long: each part can have at most ${MAX_LABEL_BYTES} bytes.`);
  return name;
}

function describeNameError(trimmed: string, cause: unknown): string {
  const message = cause instanceof Error ? cause.message : "";
  const codePoint = /disallowed character: .*\{([0-9A-F]+)\}$/s.exec(message)?.[1];
  const character = codePoint && String.fromCodePoint(Number.parseInt(codePoint, 16));
  if (/\s/.test(trimmed)) return "a name cannot have spaces. Use a hyphen instead";
  if (character && /\p{C}/u.test(character)) return "it has an invisible character. Type it again";
  if (character) return `a name cannot have “${character}”`;
  if (/empty label$/.test(message)) return "each dot needs something before and after it";
  if (/underscore allowed/.test(message)) return "an underscore can come only at the start";
  if (/invalid label extension/.test(message))
    return "its third and fourth characters cannot both be hyphens";
  if (/illegal mixture|confusable/.test(message)) return "it mixes alphabets, or could pass for another name";
  return "it has a mark or a symbol where ENS allows none";
}

export function splitName(name: string): { label: string; parent: string } {
  const [label = "", ...rest] = name.split(".");
  return { label, parent: rest.join(".") };
}
