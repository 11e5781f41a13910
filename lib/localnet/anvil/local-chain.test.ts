import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import Database from "better-sqlite3";
import { parseEther, parseGwei, zeroAddress } from "viem";
import { generatePrivateKey, privateKeyToAccount, privateKeyToAddress } from "viem/accounts";
import { getBalance, getBlock, getCode, getTransactionCount, sendRawTransaction } from "viem/actions";
import { expect, onTestFinished, test, vi } from "vitest";
import { buildAppendCall, readPointersByAppender } from "@/lib/network/inbox/pointers";
import { readHeadNumber } from "@/lib/network/network";
import { startLocalNetwork } from "../local-network";
import { fundedSigner, scratchFolder } from "../local-network.fixture";
import { ChainJournal } from "./chain-journal";
import { withCircuitBreaker } from "./circuit-breaker";

const scratch = scratchFolder();
const newFolder = () => mkdtempSync(join(scratch, "chain-"));
const headHash = async ({ client }) => (await getBlock(client)).hash;

async function start(folder, options?) {
  const network = await startLocalNetwork(folder, options);
  onTestFinished(() => network.stop());
  return network;
}

async function appendSome(network, count) {
  const signer = await fundedSigner(network);
  const root = generatePrivateKey();
  await Promise.all(
    Array.from({ length: count }, () => signer.send(buildAppendCall(network, "bob.eth", root))),
  );
  return { to: "bob.eth", appender: signer.address };
}

test.each([1000, 7])("restarts with the same blocks (a snapshot every %i)", async (snapshotEvery) => {
  const folder = newFolder();
  const first = await start(folder, { snapshotEvery });
  const filter = await appendSome(first, 12);
  const hash = await headHash(first);
  await first.stop();

  const second = await start(folder);
  expect(await headHash(second)).toBe(hash);
  expect(second.config).toEqual(first.config);
  expect(
    await readPointersByAppender(second, filter, { from: 0, to: await readHeadNumber(second) }),
  ).toHaveLength(12);
});

test.each([1000, 4, 5])(
  "a chain that had EIP-2935's contract keeps its blocks, and loses the contract (a snapshot every %i)",
  async (snapshotEvery) => {
    const folder = newFolder();
    const setRemoval = (block) => {
      const file = join(folder, "chain.sqlite");
      const journal = new ChainJournal(file);
      if (block) journal.write("historyContractRemovedAfter", block);
      else new Database(file).exec("delete from facts where name = 'historyContractRemovedAfter'").close();
      journal.close();
    };
    const hasContract = async ({ client }) =>
      (await getCode(client, { address: "0x0000F90827F1C53a10cb7A02335B175320002935" })) !== undefined;
    setRemoval(1e9);
    const released = await start(folder, { snapshotEvery });
    await appendSome(released, 19 - (await readHeadNumber(released)));
    const old = await headHash(released);
    expect([await hasContract(released), await readHeadNumber(released)]).toEqual([true, 20]);
    await released.stop();

    setRemoval(undefined);
    const upgraded = await start(folder);
    expect([await hasContract(upgraded), await headHash(upgraded)]).toEqual([false, old]);
    await appendSome(upgraded, 3);
    const hash = await headHash(upgraded);
    await upgraded.stop();
    expect(await headHash(await start(folder))).toBe(hash);
  },
);

test("takes a legacy transaction", async () => {
  const network = await start(newFolder());
  const account = privateKeyToAccount(generatePrivateKey());
  await network.faucet(account.address);
  for (const nonce of [0, 1, 2]) {
    const transfer = {
      chainId: 31337,
      to: zeroAddress,
      value: 1n,
      gas: 21_000n,
      gasPrice: parseGwei("5"),
      nonce,
    };
    await sendRawTransaction(network.client, {
      serializedTransaction: await account.signTransaction(transfer),
    });
  }
  expect(await getTransactionCount(network.client, account)).toBe(3);
});

test("replays the journal when the snapshot is damaged", async () => {
  const folder = newFolder();
  const first = await start(folder);
  const hash = await headHash(first);
  await first.stop();
  const journal = new ChainJournal(join(folder, "chain.sqlite"));
  journal.saveSnapshot({ block: 3, state: Buffer.from("junk") });
  journal.close();

  const complaints = vi.spyOn(console, "error").mockImplementation(() => {});
  expect(await headHash(await start(folder))).toBe(hash);
  expect(complaints).toHaveBeenCalledOnce();
});

test("starts anvil again when it is killed", async () => {
  const network = await start(newFolder());
  await appendSome(network, 3);
  const hash = await headHash(network);
  const anvil = await network.chain.anvil();
  process.kill(anvil.pid, "SIGKILL");
  await anvil.exited;
  await expect.poll(() => headHash(network), { timeout: 20_000 }).toBe(hash);
});

test("calls to a frozen anvil time out, then fail fast, and work again when it resumes", async () => {
  const anvil = await (await start(newFolder())).chain.anvil();
  const rpc = withCircuitBreaker(anvil.rpc, 200);
  const outcome = () => rpc([{ method: "eth_chainId" }]).catch(({ name }) => name);
  process.kill(anvil.pid, "SIGSTOP");
  // The signal stops a process's threads one by one, so the first call may still be answered.
  await expect.poll(outcome, { timeout: 20_000 }).toBe("ChainUnavailableError");
  expect(await Promise.race([outcome(), setImmediate("waiting")])).toBe("ChainUnavailableError");
  process.kill(anvil.pid, "SIGCONT");
  await expect.poll(outcome, { timeout: 20_000 }).toEqual([{ result: "0x7a69" }]);
});

test("a transaction that cannot be journalled is never mined, and the chain goes on", async () => {
  const network = await start(newFolder());
  const [lost, later] = [0, 1].map(() => privateKeyToAddress(generatePrivateKey()));
  const { pid } = await network.chain.anvil();
  vi.spyOn(ChainJournal.prototype, "append").mockImplementationOnce(() => {
    throw new Error("database or disk is full");
  });
  await expect(network.faucet(lost)).rejects.toThrow("disk is full");
  await network.faucet(later);
  expect(await getBalance(network.client, { address: lost })).toBe(0n);
  expect(await getBalance(network.client, { address: later })).toBe(parseEther("10"));
  expect((await network.chain.anvil()).pid).toBe(pid);
});

test("waits for a missing nonce, and refuses a gap that stays open", async () => {
  const network = await start(newFolder());
  const account = privateKeyToAccount(generatePrivateKey());
  const to = privateKeyToAddress(generatePrivateKey());
  await network.faucet(account.address);
  const send = async (nonce) => {
    const transfer = { chainId: 31337, to, value: 1n, gas: 21_000n, maxFeePerGas: parseGwei("5"), nonce };
    return sendRawTransaction(network.client, {
      serializedTransaction: await account.signTransaction(transfer),
    });
  };
  await Promise.all([send(1), send(0)]);
  await expect(send(3)).rejects.toThrow("nonce too high");
  expect(await send(2)).toBe(await send(2));
  expect(await getBalance(network.client, { address: to })).toBe(3n);
});

test("funds no well-known account, and tops others up only once", async () => {
  const network = await start(newFolder());
  const address = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
  expect(await getBalance(network.client, { address })).toBe(0n);
  await Promise.all([network.faucet(address), network.faucet(address)]);
  expect(await getBalance(network.client, { address })).toBe(parseEther("10"));
});
