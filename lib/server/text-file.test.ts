import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readTextFile } from "./text-file";

function readSaved(text, encoding) {
  const folder = mkdtempSync(join(tmpdir(), "hermes-text-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, ".env"), text, encoding);
  return readTextFile(join(folder, ".env"));
}

test("UTF-8 is read with or without its mark, and another encoding is named as the cause", () => {
  expect([readSaved("A=Café", "utf8"), readSaved("\ufeffA=Café", "utf8")]).toEqual(["A=Café", "A=Café"]);
  expect(() => readSaved("\ufeffA=1", "utf16le")).toThrow(".env is not in UTF-8");
  expect(() => readSaved("A=Café", "latin1")).toThrow(".env is not in UTF-8");
});
