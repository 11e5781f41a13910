import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generatePrivateKey } from "viem/accounts";
import { afterAll } from "vitest";
import { callEndpoint } from "@/lib/network/rpc/json-rpc";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { BlobMissingError } from "@/lib/network/storage/blobs";
import { computeRoot } from "@/lib/protocol/root";
import { startLocalNetwork } from "./local-network";

export function scratchFolder(onCleanup = afterAll) {
  const folder = mkdtempSync(join(tmpdir(), "hermes-test-"));
  onCleanup(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function memoryBlobs() {
  const stored = new Map();
  return {
    stored,
    async upload(bytes) {
      const root = computeRoot(bytes);
      stored.set(root, bytes);
      return root;
    },
    async download(root) {
      if (!stored.has(root)) throw new BlobMissingError();
      return stored.get(root);
    },
  };
}

/** A real chain with the real contracts for one test file, and blobs in memory. */
export async function startTestNetwork(onCleanup = afterAll) {
  const local = await startLocalNetwork(scratchFolder(onCleanup));
  onCleanup(() => local.stop());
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
  const signer = createKeySigner(network, privateKey);
  await network.faucet(signer.address);
  return signer;
}
