import type * as z from "zod";
import { KeyError } from "./errors";

/** Parses a JSON file that holds secrets. No error quotes its content. */
export function parseSecretFile<T>(schema: z.ZodType<T>, text: string, kind: string): T {
  let json: unknown;
  try {
    json = JSON.parse(text.trim());
  } catch {
    throw badFile(`This is not a ${kind}: it is not valid JSON in UTF-8.`);
  }
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const actual = detectFileKind(json);
  if (actual && actual !== kind) throw badFile(`This is not a ${kind}. It is a ${actual}.`);
  const fields = [...new Set(parsed.error.issues.flatMap(({ path }) => path.slice(0, 1).map(String)))];
  const looksLikeKind = actual ?? fields.length === 1;
  if (!looksLikeKind) throw badFile(`This is not a ${kind}. Check that you chose the right file.`);
  const fieldList = new Intl.ListFormat("en").format(fields.map((field) => `"${field}"`));
  throw badFile(
    `This is not a usable ${kind}: its ${fieldList} ${fields.length > 1 ? "are" : "is"} missing or damaged.`,
  );
}

const badFile = (message: string) => new KeyError("BAD_KEY_FILE", message);

function detectFileKind(json: unknown): string | undefined {
  const { kind, ensName, x25519, contracts } = Object(json);
  if (kind === "hermes-console/recovery") return "recovery file";
  if (kind === "hermes-console/wallet") return "wallet file";
  if (ensName ?? x25519) return "key file";
  return contracts ? "network descriptor" : undefined;
}

export const formatSecretFile = (content: object): string => `${JSON.stringify(content, null, 2)}\n`;
