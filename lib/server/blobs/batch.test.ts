import { expect, test } from "vitest";
import { downloadBlobs } from "./batch";

const roots = Array.from({ length: 200 }, (_, n) => `0x${n}`);

test("a fast store is not read ahead of the consumer", async () => {
  let begun = 0;
  const downloads = downloadBlobs({ download: async () => Uint8Array.of(++begun) }, roots);
  await downloads.next();
  await downloads.next();
  expect(begun).toBe(2);
});

test("a slow store gets 64 concurrent requests, and a blob that hangs or fails blocks no other", async () => {
  const waiting = new Map();
  const download = (root) => new Promise((resolve, reject) => waiting.set(root, { resolve, reject }));
  const downloads = downloadBlobs({ download }, roots);
  const first = downloads.next();
  await expect.poll(() => waiting.size).toBe(64);
  waiting.get("0x9").resolve(Uint8Array.of(9));
  expect((await first).value).toEqual({ root: "0x9", bytes: Uint8Array.of(9) });
  expect(waiting.size).toBe(64);
  waiting.get("0x5").reject(new Error("down"));
  expect((await downloads.next()).value).toEqual({ root: "0x5", bytes: undefined });
});
