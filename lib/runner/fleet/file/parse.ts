import { closest } from "fastest-levenshtein";
import type * as z from "zod";
import { parseSeconds } from "@/lib/api/duration";
import { type FleetFile, fleetFileSchema, fleetJsonSchema } from "./schema";
import { foldKey, type KeyPath, type YamlSource } from "./yaml-source";

export type Variables = Record<string, string | undefined>;

type JsonSchema = z.core.JSONSchema.JSONSchema;
type Reading = { source: YamlSource; variables: Variables };

/** `${NAME}` or `${NAME:-default}`. `$${` is a literal `${`, and any other `${` is a mistake. */
const VARIABLE = /\$\$\{|\$\{\s*(\w+)\s*(?::-([^{}]*))?\}|\$\{/g;

const isBlank = (value: unknown): boolean =>
  value === null || (typeof value === "string" && /^(|~|null)$/i.test(value.trim()));

/** Checks a fleet file against its schema. Values are converted to its types, and variables are expanded. */
export function parseFleetFile(source: YamlSource, variables: Variables): FleetFile {
  if (isBlank(source.value)) source.fail([], "the file is empty.");
  const converted = convert(source.value, fleetJsonSchema(), [], { source, variables });
  const { data, error } = fleetFileSchema.safeParse(converted);
  if (!error) return data;
  const [{ path, message } = { path: [], message: "" }] = error.issues;
  return source.fail(path, `${path.join(".")}: ${message}.`);
}

function convert(value: unknown, schema: JsonSchema, path: KeyPath, reading: Reading): unknown {
  if (schema.type === "object") return convertMap(value, schema, path, reading);
  if (schema.type === "array")
    return [value]
      .flat()
      .map((item, index) => convert(item, schema.items as JsonSchema, [...path, index], reading));
  if (typeof value !== "string") return value;
  const text = expandVariables(value, path, reading);
  if (schema.type === "number") return parseSeconds(text);
  if (schema.type === "integer") return Number(text.replace(/(?<=\d)[_,](?=\d{3}\b)/g, ""));
  return schema.enum ? text.trim().toLowerCase() : text;
}

function convertMap(value: unknown, schema: JsonSchema, path: KeyPath, reading: Reading): object {
  const { source } = reading;
  if (isBlank(value)) return {};
  if (typeof value !== "object" || value === null || Array.isArray(value))
    return source.fail(path, `${path.join(".") || "the file"}: expected lines of "key: value".`);
  const { properties, additionalProperties } = schema;
  const converted = new Map<string, unknown>();
  for (const [typed, member] of Object.entries(value)) {
    // These hold an editor's hint, or anchors for the rest of the file.
    if (path.length === 0 && /^(x-|\$schema$)/i.test(typed)) continue;
    const at = [...path, typed];
    const key = properties ? findKey(typed, Object.keys(properties), at, source) : typed.trim();
    if (converted.has(key)) source.fail(at, `"${key}" is listed twice.`);
    const memberSchema = (properties?.[key] ?? additionalProperties) as JsonSchema;
    converted.set(
      key,
      properties && isBlank(member) ? undefined : convert(member ?? "", memberSchema, at, reading),
    );
  }
  return Object.fromEntries(converted);
}

function findKey(typed: string, known: string[], path: KeyPath, source: YamlSource): string {
  const folded = known.map(foldKey);
  const nearest = known[folded.indexOf(closest(foldKey(typed).slice(0, 100), folded))] ?? "";
  if (foldKey(nearest) === foldKey(typed)) return nearest;
  const advice = /\s/.test(typed.trim())
    ? "Put a space after each colon, and quotes around a value that has a comma."
    : `Did you mean "${nearest}"?`;
  // With no space after its colon, a line's value becomes part of its key, and may be a secret.
  return source.fail(path, `"${typed.split(":")[0]?.slice(0, 60)}" is not a key that goes here. ${advice}`);
}

function expandVariables(text: string, path: KeyPath, { source, variables }: Reading): string {
  return text.replace(VARIABLE, (match, name?: string, fallback?: string) => {
    if (match === "$${") return "${";
    if (!name) return source.fail(path, `write a variable as \${NAME}, or a literal \${ as $\${.`);
    const value = (Object.hasOwn(variables, name) && variables[name]?.trim()) || fallback;
    const advice = `Set it, or put it in the .env beside this file. For the literal text, write $\${${name}}.`;
    return value ?? source.fail(path, `the variable ${name} is not set. ${advice}`);
  });
}
