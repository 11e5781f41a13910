import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { fileFromBytes } from "@/lib/client/files/file-source";
import { toSafeFileName } from "@/lib/protocol/file-name";
import { saveFilesTo, saveFileTo } from "./node-files";

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hermes-files-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const save = async (folder, name, text = "new") =>
  (await saveFileTo(folder, fileFromBytes(name, undefined, Buffer.from(text)))).path;

test.each([
  ["../../x", "x"],
  ["C:\\Windows\\a.dll", "a.dll"],
  ["CON", "_CON"],
  ["nul.txt", "_nul.txt"],
  [".bashrc", "_.bashrc"],
  ["-rf", "_-rf"],
  ["..", "file"],
  ["invoice\u202Efdp.exe", "invoice_fdp.exe"],
  ["a.html", "a.html"],
  ["отчёт 報告 تقرير 📎.csv", "отчёт 報告 تقرير 📎.csv"],
])("%j is saved as %j", (name, safe) => expect(toSafeFileName(name)).toBe(safe));

test("any name is saved whole, inside the folder", async () => {
  const folder = newFolder();
  const name = fc.oneof(
    fc.string({ unit: "binary", maxLength: 400, size: "max" }),
    fc.stringMatching(/^[./\\a ]{0,9}$/),
  );
  await fc.assert(
    fc.asyncProperty(name, fc.uuid(), async (name, text) => {
      const path = await save(folder, name, text);
      expect([dirname(path), readFileSync(path, "utf8")]).toEqual([folder, text]);
    }),
    { seed: 1 },
  );
});

test("no file is overwritten, no link is written through, and a copy is not saved twice", async () => {
  const folder = newFolder();
  writeFileSync(join(folder, "a.txt"), "old");
  symlinkSync(join(folder, "elsewhere"), join(folder, "a (2).txt"));
  const paths = [
    await save(folder, "a.txt"),
    await save(folder, "a.txt"),
    await save(folder, "a.txt", "newer"),
  ];
  expect(paths.map((path) => basename(path))).toEqual(["a (3).txt", "a (3).txt", "a (4).txt"]);
  expect([readFileSync(join(folder, "a.txt"), "utf8"), readdirSync(folder).length]).toEqual(["old", 4]);
});

test("a file that fails halfway leaves nothing behind", async () => {
  const folder = newFolder();
  async function* read() {
    yield Buffer.from("half");
    throw new Error("A part is altered.");
  }
  await expect(saveFileTo(folder, { name: "a.txt", read })).rejects.toThrow("altered");
  expect(readdirSync(folder)).toEqual([]);
});

test("a file that cannot be fetched is reported, and the others are saved", async () => {
  const broken = { name: "a.txt", read: () => expect.unreachable("The link is dead.") };
  const saved = await saveFilesTo(newFolder(), [broken, fileFromBytes("b.txt", undefined, Buffer.from("b"))]);
  expect(saved).toMatchObject([
    { error: expect.stringContaining("The link is dead.") },
    { path: expect.stringContaining("b.txt") },
  ]);
});
