import { normalize } from "viem/ens";

/** DNS allows 255 bytes. The cap also keeps a peer's megabyte "name" away from the normaliser. */
const MAX_NAME_LENGTH = 255;

export class InvalidNameError extends Error {
  override name = "InvalidNameError";
}

/** The ENSIP-15 form of a name from a document or a record, or `undefined` if it has none. */
export function tryNormalizeName(name: string): string | undefined {
  if (name === "" || name.length > MAX_NAME_LENGTH) return undefined;
  try {
    return normalize(name);
  } catch {
    return undefined;
  }
}

/** A name as a person types it: ` Bob.ETH ` and `@bob.eth` are both `bob.eth`. */
export function parseName(input: string): string {
  const typed = input.trim().replace(/^@/, "");
  if (typed === "") throw new InvalidNameError("Enter a name, such as alice.eth.");
  if (typed.length > MAX_NAME_LENGTH) {
    throw new InvalidNameError(`A name can have at most ${MAX_NAME_LENGTH} characters.`);
  }
  try {
    return normalize(typed);
  } catch (cause) {
    const why = cause instanceof Error ? cause.message.replace(/^Invalid label .*?: /s, "") : "";
    throw new InvalidNameError(`"${typed}" is not a valid ENS name: ${why}.`, { cause });
  }
}

/** Like `parseName`, but a bare label is taken to lie under `parent`. */
export function parseNameUnder(input: string, parent = "eth"): string {
  const name = parseName(input);
  return name.includes(".") ? name : `${name}.${parent}`;
}

export function splitName(name: string): { label: string; parent: string } {
  const [label = "", ...rest] = name.split(".");
  return { label, parent: rest.join(".") };
}
