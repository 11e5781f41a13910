import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filterInjections } from "./inbound";
import { redact } from "./outbound";

/** Packages that are full of the words "token", "password" and "key", and that hold no credential. */
const PACKAGES = [
  "pg",
  "pg-protocol",
  "yaml",
  "kysely",
  "commander",
  "express",
  "better-sqlite3/lib",
  "@types/node",
];

test("real source files pass both guards unchanged", () => {
  const files = PACKAGES.flatMap((name) => {
    const folder = join(import.meta.dirname, "../../../node_modules", name);
    const names = readdirSync(folder, { recursive: true }).filter((file) =>
      /\.([cm]?[jt]s|json|ya?ml)$/.test(file),
    );
    return names.map((file) => join(folder, file));
  });
  const changed = files.filter((file) => {
    const text = readFileSync(file, "utf8");
    return redact(text) !== text || filterInjections([{ text }]).parts[0].text !== text;
  });
  expect(files.length).toBeGreaterThan(1000);
  expect(changed).toEqual([]);
});
