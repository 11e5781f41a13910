import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generatePrivateKey } from "viem/accounts";
import { afterAll } from "vitest";
import { BlobMissingError } from "@/lib/network/blobs";
import { callEndpoint } from "@/lib/network/json-rpc";
import { keySigner } from "@/lib/network/signer";
import { rootOf } from "@/lib/protocol/root";
import { startLocalNetwork } from "./local-network";

export function scratchFolder(atEnd = afterAll) {
  const folder = mkdtempSync(join(tmpdir(), "hermes-test-"));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function memoryBlobs() {
  const stored = new Map();
  return {
    stored,
    async upload(bytes) {
      stored.set(rootOf(bytes), bytes);
      return rootOf(bytes);
    },
    async download(root) {
      if (!stored.has(root)) throw new BlobMissingError();
      return stored.get(root);
    },
  };
}

/** A real chain with the real contracts for one test file, and blobs in memory. */
export async function testNetwork(atEnd = afterAll) {
  const local = await startLocalNetwork(scratchFolder(atEnd));
  atEnd(() => local.stop());
  const call = (method, ...params) => callEndpoint(local.chain.rpc, { method, params });
  return {
    ...local,
    blobs: memoryBlobs(),
    mine: (blocks) => call("anvil_mine", blocks),
    /** Removes the newest blocks and their transactions, as a reorg would. */
    rollBack: (blocks) => call("anvil_rollback", blocks),
  };
}

export async function fundedSigner(network, privateKey = generatePrivateKey()) {
  const signer = keySigner(network, privateKey);
  await network.faucet(signer.address);
  return signer;
}
