import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { afterEach, describe, expect, test, vi } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { verifyDataFolder } from "@/lib/server/db/data-check";
import { openDatabase } from "@/lib/server/db/database";
import { backupCommand } from "./commands/backup";
import { restoreCommand } from "./commands/restore";
import { checkDatabase, checkRunnerFolder } from "./doctor/data-checks";

const scratch = scratchFolder();
const SAMPLE = join(import.meta.dirname, "../../e2e/fixtures/format-1.tar.gz");

afterEach(() => vi.restoreAllMocks());

/** A data folder that a console has used, and a place beside it for a copy. */
function usedFolder() {
  const root = mkdtempSync(join(scratch, "case-"));
  execFileSync("tar", ["-xzf", SAMPLE, "-C", root, "data"]);
  return { folder: join(root, "data"), copy: join(root, "copy") };
}

const check = (folder, { local = true, ...settings } = {}) => verifyDataFolder({ folder, local, settings });

const DAMAGE = {
  missing: (file) => rmSync(file),
  empty: (file) => truncateSync(file, 0),
  "cut in half": (file) => truncateSync(file, statSync(file).size / 2),
  "cut to its first bytes": (file) => truncateSync(file, 20),
  "cut by one byte": (file) => truncateSync(file, statSync(file).size - 1),
  "zeroed after its start": (file) =>
    writeFileSync(file, readFileSync(file).fill(0, statSync(file).size / 4)),
  "replaced by a new database": (file) => {
    rmSync(file);
    new Sqlite(file).exec("create table other (a)").close();
  },
};

describe.each(["console.sqlite", "chain.sqlite", "secret"])("%s", (name) => {
  test.each(Object.keys(DAMAGE))("%s: each command names it, and changes nothing", async (kind) => {
    const { folder, copy } = usedFolder();
    const file = join(folder, name);
    DAMAGE[kind](file);
    const contents = () => existsSync(file) && readFileSync(file, "hex");
    const before = contents();
    for (const command of [
      () => check(folder),
      () => checkDatabase({ folder, local: true, settings: {} }),
      () => backupCommand(copy, { data: folder, network: "local" }),
      () => restoreCommand(folder, { data: copy, network: "local" }),
    ])
      await expect(command()).rejects.toThrow(new RegExp(`^${file} is (missing|damaged).* backup`));
    expect([contents(), existsSync(copy)]).toEqual([before, false]);
  });
});

test("a new folder passes, and so does one whose first start was interrupted", async () => {
  const folder = mkdtempSync(join(scratch, "new-"));
  await expect(check(join(folder, "absent"))).resolves.toBeUndefined();
  await (await openDatabase(join(folder, "console.sqlite"))).destroy();
  new Sqlite(join(folder, "chain.sqlite")).exec("create table entries (a)").close();
  await expect(check(folder)).resolves.toBeUndefined();
});

test("after a crash the write-ahead log counts as part of its database", async () => {
  const { folder, copy } = usedFolder();
  const running = new Sqlite(join(folder, "console.sqlite"));
  running.exec("insert into facts values ('probe', zeroblob(100000))");
  cpSync(folder, copy, { recursive: true });
  running.close();
  await expect(check(copy)).resolves.toBeUndefined();
  truncateSync(join(copy, "console.sqlite"), 8192);
  await expect(check(copy)).rejects.toThrow("console.sqlite is damaged");
});

test("the secret may be in the settings, or saved again by an editor, and other networks have no chain", async () => {
  const { folder } = usedFolder();
  const file = join(folder, "secret");
  const secret = readFileSync(file, "utf8");
  writeFileSync(file, `\ufeff${secret}\r\n`);
  await expect(check(folder)).resolves.toBeUndefined();
  for (const name of ["secret", "chain.sqlite"]) rmSync(join(folder, name));
  await expect(check(folder, { local: false, HERMES_SECRET: secret })).resolves.toBeUndefined();
});

test("doctor names a spooled result that is truncated", async () => {
  const root = mkdtempSync(join(scratch, "runner-"));
  execFileSync("tar", ["-xzf", SAMPLE, "-C", root]);
  const key = join(root, "scout.key.json");
  expect(await checkRunnerFolder(key)).toBe(`${key}.runner is intact.`);
  const spool = `${key}.runner/unsent`;
  const file = join(spool, readdirSync(spool)[0]);
  truncateSync(file, 100);
  await expect(checkRunnerFolder(key)).rejects.toThrow(`${file} cannot be read`);
});

test("a restore ends all sessions, and lists the tokens and tasks that are live again", async () => {
  const { folder, copy } = usedFolder();
  vi.spyOn(console, "log").mockImplementation(() => {});
  const consoleError = vi.spyOn(console, "error").mockImplementation(() => {});
  await backupCommand(`${copy}-saved`, { data: folder, network: "local" });
  await restoreCommand(`${copy}-saved`, { data: copy, network: "local" });
  expect(consoleError.mock.calls.join("\n").split("\n").slice(1)).toEqual([
    expect.stringContaining("even if they have been revoked since"),
    '  scout.alice.eth: "Research desk"',
    expect.stringContaining("even if they have been cancelled or answered since"),
    "  friend.eth: 1",
    "  scout.alice.eth: 5",
  ]);
  const restored = new Sqlite(join(copy, "console.sqlite"));
  expect(restored.prepare("select * from session_addresses").all()).toEqual([]);
  expect(restored.prepare("select value from facts where name = 'restoredAt'").pluck().get()).toMatch(
    /^\d{13}$/,
  );
  restored.close();
});
