import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { keyPairFromSecret } from "@/lib/protocol/keys";
import { openSharedFile } from "./sqlite-file";
import { SqliteStore } from "./sqlite-store";

const [oldKeys, newKeys] = [1, 2].map((byte) => keyPairFromSecret(new Uint8Array(32).fill(byte)));

function open(file, keys = oldKeys, formerKeys = []) {
  const store = new SqliteStore(openSharedFile(file), { keys, formerKeys }, { shared: true });
  onTestFinished(() => store.close());
  return store;
}

test("a value is sealed, opens after a rotation, and does not open for the name's next owner", () => {
  const file = join(scratchFolder(onTestFinished), "store.sqlite");
  expect(open(file).put("drafts", "a", "Top secret")).toBe(true);
  expect(readFileSync(`${file}-wal`, "latin1")).not.toContain("Top secret");
  expect(open(file, newKeys, [oldKeys]).get("drafts", "a")).toBe("Top secret");
  expect(open(file, newKeys).get("drafts", "a")).toBeUndefined();
});

test("connections take a lock one at a time, and leave nothing behind", async () => {
  const folder = scratchFolder(onTestFinished);
  const stores = [1, 2, 3].map(() => open(join(folder, "store.sqlite")));
  async function count(store) {
    const before = store.get("facts", "count") ?? 0;
    await sleep(1);
    store.put("facts", "count", before + 1);
  }
  await Promise.all(
    [...stores, ...stores, ...stores].map((store) => store.withLock("count", () => count(store))),
  );
  expect(stores[0].get("facts", "count")).toBe(9);
  expect(readdirSync(folder).filter((name) => name.endsWith(".lock"))).toEqual([]);
});

test("a lock holds against another process, until that one is killed", async () => {
  const file = join(scratchFolder(onTestFinished), "store.sqlite");
  const script = `
    const { openSharedFile } = await import("./lib/client/store/sqlite-file.ts");
    const { acquireLock } = await import("./lib/client/store/process-lock.ts");
    globalThis.release = await acquireLock(openSharedFile(process.argv[1]), "job");
    console.log("held");
    setInterval(() => {}, 1000);`;
  const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script, file]);
  onTestFinished(() => child.kill());
  await once(child.stdout, "data");
  const store = open(file);
  const waiting = store.withLock("job", async () => child.killed);
  expect(await store.withLock("another job", async () => "free")).toBe("free");
  child.kill("SIGKILL");
  expect(await waiting).toBe(true);
});
