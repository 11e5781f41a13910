import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { createZeroGStorage } from "@/lib/network/storage/zerog/storage";
import { startZeroG } from "@/lib/network/storage/zerog/zerog.fixture";
import { computeRoot } from "@/lib/protocol/root";
import { testDatabase } from "../db/database.fixture";
import { CachingBlobStore } from "./caching-store";
import { findBlob } from "./database-store";
import { databasePaymentStore } from "./payments";
import { chargeUploadQuota } from "./quota";

const DAY_MS = 86_400_000;

async function start() {
  // One after the other: starting 0G blocks the event loop, which could time out a connection to PostgreSQL.
  const [db, zeroG] = [await testDatabase(), await startZeroG()];
  onTestFinished(zeroG.stop);
  const clock = { ahead: 0 };
  const instance = ({ cacheBytes = 1e6, ...options } = {}) =>
    new CachingBlobStore(
      db,
      createZeroGStorage({
        ...zeroG.options,
        createPaymentStore: (payer) => databasePaymentStore(db, payer),
        ...options,
      }),
      {
        cacheBytes,
        now: () => Date.now() + clock.ahead,
        onError() {},
      },
    );
  return { ...zeroG, db, clock, instance, stateOf: async (root) => (await findBlob(db, root))?.state };
}

test("two instances that share an account pay once for each blob", async () => {
  const { instance, fees } = await start();
  const blobs = Array.from({ length: 6 }, () => randomBytes(500));
  await Promise.all([instance(), instance()].flatMap((store) => blobs.map(store.upload)));
  expect((await fees()).sort()).toEqual(blobs.map(computeRoot).sort());
});

test("an upload is kept, however small the cache, until the network serves it", async () => {
  const { instance, faults, clock, stateOf } = await start();
  const store = instance({ cacheBytes: 1 });
  const bytes = randomBytes(500);
  faults.hides = true;
  const root = await store.upload(bytes);
  clock.ahead += 30 * DAY_MS;
  await store.checkUploads();
  await store.evict();
  expect(await stateOf(root)).toBe("sent");
  expect(Buffer.from(await store.download(root))).toEqual(bytes);

  faults.hides = false;
  clock.ahead += DAY_MS;
  await store.checkUploads();
  await store.evict();
  expect(await stateOf(root)).toBeUndefined();
  expect(Buffer.from(await store.download(root))).toEqual(bytes);
});

test("a paid upload that timed out is finished by the next instance, and an unpaid one is dropped", async () => {
  const { instance, faults, clock, stateOf, fees, nodes } = await start();
  const [paid, unpaid] = [randomBytes(500), randomBytes(500)];
  faults.stalls = true;
  nodes[0].busyFor = Infinity;
  await expect(instance({ uploadMs: 3000 }).upload(paid)).rejects.toThrow("did not finish");
  await expect(instance({ privateKey: undefined }).upload(unpaid)).rejects.toThrow("ZEROG_PRIVATE_KEY");
  faults.stalls = false;
  nodes[0].busyFor = 0;
  for (const _round of [1, 2]) {
    clock.ahead += 2 * DAY_MS;
    await instance().checkUploads();
  }
  expect([await stateOf(computeRoot(paid)), await stateOf(computeRoot(unpaid))]).toEqual([
    "cached",
    undefined,
  ]);
  expect(await fees()).toEqual([computeRoot(paid)]);
});

test("the cache keeps the most recently used blobs", async () => {
  const { instance, options, clock, stateOf } = await start();
  const roots = await Promise.all(
    [1000, 1000, 1000].map((size) => randomBytes(size)).map(createZeroGStorage(options).upload),
  );
  const store = instance({ cacheBytes: 2500 });
  for (const root of roots) await store.download(root);
  for (const root of [roots[2], roots[0]]) {
    clock.ahead += DAY_MS;
    await store.download(root);
  }
  await store.evict();
  expect(await Promise.all(roots.map(stateOf))).toEqual(["cached", undefined, "cached"]);
});

test("a quota counts each root once, holds for concurrent uploads, and frees up after a day", async () => {
  const db = await testDatabase();
  const limits = { HERMES_UPLOAD_LIMIT: 3, HERMES_UPLOAD_MB: 1 };
  const charge = (root, more = {}) =>
    chargeUploadQuota(db, limits, { account: "a.eth", root, size: 1, at: 0, ...more });
  for (const root of ["1", "2", "2", "3"]) expect(await charge(root)).toBeUndefined();
  expect(await charge("4", { at: 1000 })).toEqual({ limit: "3 uploads", waitMs: DAY_MS - 1000 });
  expect(await charge("4", { at: DAY_MS })).toBeUndefined();
  expect(await charge("1", { account: "b.eth", size: 1_000_001 })).toMatchObject({ limit: "1 MB" });
  const rush = await Promise.all([..."abcdefgh"].map((root) => charge(root, { account: "c.eth" })));
  expect(rush.filter((over) => !over).length).toBeLessThanOrEqual(3);
});
