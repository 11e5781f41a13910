import { randomBytes } from "node:crypto";
import { numberToHex, parseGwei } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { sendTransaction } from "viem/actions";
import { expect, onTestFinished, test, vi } from "vitest";
import { computeRoot } from "@/lib/protocol/root";
import { databasePaymentStore } from "@/lib/server/blobs/payments";
import { testDatabase } from "@/lib/server/db/database.fixture";
import { BlobMissingError } from "../blobs";
import { createMemoryPaymentStore } from "./payment-store";
import { createZeroGStorage } from "./storage";
import { startZeroG } from "./zerog.fixture";

const UPLOAD_TIMEOUT_MS = 180_000;
/** The pauses between the polls of 0G's SDK and of the payer, and before a retry. */
const PAUSES_MS = [500, 1000];
const SPEED = 25;

/** Shortens the pauses, and lets a test end an upload's time. Other timers stay real, since sockets need them. */
function fakeClock() {
  const realSetTimeout = setTimeout;
  const clock = { speed: SPEED, expireUpload() {} };
  const spy = vi.spyOn(globalThis, "setTimeout").mockImplementation((callback, ms, ...args) => {
    if (ms === UPLOAD_TIMEOUT_MS) clock.expireUpload = callback;
    return realSetTimeout(callback, PAUSES_MS.includes(ms) ? ms / clock.speed : ms, ...args);
  });
  onTestFinished(() => spy.mockRestore());
  return clock;
}

async function start(shards?, options?) {
  const zeroG = await startZeroG(shards);
  onTestFinished(zeroG.stop);
  return { ...zeroG, clock: fakeClock(), storage: createZeroGStorage({ ...zeroG.options, ...options }) };
}

const blob = (size = 700) => randomBytes(size);
const same = (a, b) => Buffer.compare(a, b) === 0;
const pooled = ({ call }, count) =>
  vi.waitFor(async () => expect(Number((await call("txpool_status")).pending)).toBe(count), 20_000);

/** Lets an upload time out while its fee waits in the pool. */
async function timeOutUnmined(zeroG, bytes) {
  await zeroG.call("evm_setAutomine", false);
  const timedOut = expect(zeroG.storage.upload(bytes)).rejects.toThrow("can be resumed");
  await pooled(zeroG, 1);
  zeroG.clock.expireUpload();
  await timedOut;
}

test("concurrent uploads of many sizes round-trip, use consecutive nonces, and print nothing", async () => {
  const printed = vi.spyOn(console, "log");
  const { storage, fees } = await start();
  const blobs = [1, 256, 257, 4353, 262_144, 262_145, 1_400_000].map(blob);
  const roots = await Promise.all(blobs.map(storage.upload));
  expect(roots).toEqual(blobs.map(computeRoot));
  expect((await fees()).sort()).toEqual(roots.toSorted());
  for (const bytes of blobs) expect(same(await storage.download(computeRoot(bytes)), bytes)).toBe(true);
  expect(printed).not.toHaveBeenCalled();
});

test("the same bytes cost one fee, whether sent concurrently, later or by another program", async () => {
  const { storage, fees, options } = await start();
  const bytes = blob();
  const roots = await Promise.all([storage.upload(bytes), storage.upload(bytes)]);
  roots.push(await storage.upload(bytes), await createZeroGStorage(options).upload(bytes));
  expect(roots).toEqual(Array(4).fill(computeRoot(bytes)));
  expect(await fees()).toEqual([computeRoot(bytes)]);
});

test("an upload that never finishes times out, and resumes with no second fee", async () => {
  const { storage, faults, fees, options, clock } = await start();
  const bytes = blob();
  faults.stalls = true;
  const stalled = storage.upload(bytes);
  await vi.waitFor(async () => expect(await fees()).toHaveLength(1), 20_000);
  clock.expireUpload();
  await expect(stalled).rejects.toMatchObject({ timedOut: true, transient: true });
  faults.stalls = false;
  expect(await createZeroGStorage(options).upload(bytes)).toBe(computeRoot(bytes));
  expect(await fees()).toEqual([computeRoot(bytes)]);
});

test("a fee that is still in the pool at the deadline is not paid again, and is sent again if it was dropped", async () => {
  const store = createMemoryPaymentStore();
  const zeroG = await start(undefined, { createPaymentStore: () => store });
  const [first, second] = [blob(), blob()];
  await timeOutUnmined(zeroG, first);
  await pooled(zeroG, 1);
  await zeroG.call("anvil_dropAllTransactions");
  await zeroG.call("evm_setAutomine", true);

  const patient = createZeroGStorage({ ...zeroG.options, createPaymentStore: () => store });
  await patient.upload(second);
  await patient.upload(first);
  expect(await zeroG.fees()).toEqual([computeRoot(first), computeRoot(second)]);
});

/** Leaves a stored payment unmined, and then raises the gas price far above its fee cap. */
async function underpricedPayment() {
  const db = await testDatabase();
  const createPaymentStore = (payer) => databasePaymentStore(db, payer);
  const zeroG = await start(undefined, { createPaymentStore });
  const store = createPaymentStore(privateKeyToAccount(zeroG.options.privateKey).address);
  const stuck = blob();
  await timeOutUnmined(zeroG, stuck);
  await zeroG.call("anvil_dropAllTransactions");
  const setGas = async (gwei) => {
    await zeroG.call("anvil_setNextBlockBaseFeePerGas", numberToHex(parseGwei(gwei)));
    await zeroG.call("evm_mine");
  };
  await setGas("100");
  return {
    zeroG,
    store,
    stuck,
    setGas,
    storage: createZeroGStorage({ ...zeroG.options, createPaymentStore }),
  };
}

test("an underpriced fee is repriced, and does not block later uploads", async () => {
  const { zeroG, stuck, storage } = await underpricedPayment();
  const later = blob();
  await zeroG.call("evm_setAutomine", true);
  await storage.upload(later);
  await storage.upload(stuck);
  expect(await zeroG.fees()).toEqual([computeRoot(stuck), computeRoot(later)]);
});

test("if the cheaper transaction is mined after all, the fee is not paid again", async () => {
  const { zeroG, store, stuck, setGas, storage } = await underpricedPayment();
  const { raw } = await store.find(computeRoot(stuck));
  // At its real pace, the payer does not resend the dearer transaction while the test swaps the two.
  zeroG.clock.speed = 1;
  const uploading = storage.upload(stuck);
  await pooled(zeroG, 1);
  expect((await store.find(computeRoot(stuck))).replaced).toHaveLength(1);
  await vi.waitFor(async () => {
    await zeroG.call("anvil_dropAllTransactions");
    await setGas("0.1");
    await zeroG.call("eth_sendRawTransaction", raw);
  });
  zeroG.clock.speed = SPEED;
  await zeroG.call("evm_setAutomine", true);
  expect(await uploading).toBe(computeRoot(stuck));
  expect(await zeroG.fees()).toEqual([computeRoot(stuck)]);
});

test("a fee whose nonce another program takes is paid with the next nonce", async () => {
  const zeroG = await start();
  const bytes = blob();
  await zeroG.call("evm_setAutomine", false);
  const uploading = zeroG.storage.upload(bytes);
  await pooled(zeroG, 1);
  const account = privateKeyToAccount(zeroG.options.privateKey);
  const fees = { maxFeePerGas: parseGwei("500"), maxPriorityFeePerGas: parseGwei("100") };
  await sendTransaction(zeroG.client, { account, chain: null, to: account.address, nonce: 0, ...fees });
  await zeroG.call("evm_mine");
  await zeroG.call("evm_setAutomine", true);
  expect(await uploading).toBe(computeRoot(bytes));
  expect(await zeroG.fees()).toEqual([computeRoot(bytes)]);
});

test("a fee that reverts fails instead of hanging", async () => {
  const zeroG = await start();
  const bytes = blob();
  await zeroG.call("evm_setAutomine", false);
  const refused = expect(zeroG.storage.upload(bytes)).rejects.toThrow("refused the fee");
  await pooled(zeroG, 1);
  await zeroG.close(true, { maxFeePerGas: parseGwei("500"), maxPriorityFeePerGas: parseGwei("100") });
  await zeroG.call("evm_mine");
  await refused;
  await zeroG.call("evm_setAutomine", true);
  await zeroG.close(false);
  expect(await zeroG.storage.upload(bytes)).toBe(computeRoot(bytes));
});

test("the error names an unfunded account, and a busy node is retried", async () => {
  const { storage, options, nodes } = await start();
  const privateKey = generatePrivateKey();
  await expect(createZeroGStorage({ ...options, privateKey }).upload(blob())).rejects.toThrow(
    `${privateKeyToAccount(privateKey).address}, needs more funds`,
  );
  nodes[0].busyFor = 4;
  const bytes = blob();
  expect(await storage.upload(bytes)).toBe(computeRoot(bytes));
});

test("a root that storage does not know yet is reported missing, and downloads later", async () => {
  const { storage, faults } = await start();
  const bytes = blob();
  await expect(storage.download(computeRoot(bytes))).rejects.toThrow(BlobMissingError);
  await storage.upload(bytes);
  faults.stalls = true;
  await expect(storage.download(computeRoot(bytes))).rejects.toThrow(BlobMissingError);
  faults.stalls = false;
  expect(same(await storage.download(computeRoot(bytes)), bytes)).toBe(true);
});

test("a node that gives wrong bytes, or claims a huge size, is skipped", async () => {
  const { storage, nodes } = await start([
    [0, 1],
    [0, 1],
  ]);
  const bytes = blob();
  const root = await storage.upload(bytes);
  for (const liar of nodes) {
    for (const node of nodes) node.lies = node === liar;
    expect(same(await storage.download(root), bytes)).toBe(true);
  }
  for (const node of nodes) node.lies = true;
  await expect(storage.download(root)).rejects.toThrow("do not match the root");
  for (const node of nodes) node.claimedSize = 2 ** 40;
  await expect(storage.download(root)).rejects.toThrow("over the limit of 4 MiB");
});

test("a blob that is split among shards is reassembled", async () => {
  const { storage } = await start([
    [0, 2],
    [1, 2],
  ]);
  const bytes = blob(800_000);
  expect(same(await storage.download(await storage.upload(bytes)), bytes)).toBe(true);
});
