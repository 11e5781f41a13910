import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generatePrivateKey } from "viem/accounts";
import { afterAll } from "vitest";
import { BlobMissingError } from "@/lib/network/blobs";
import { keySigner } from "@/lib/network/signer";
import { rootOf } from "@/lib/protocol/root";
import { startLocalNetwork } from "./local-network";

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hermes-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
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
export async function testNetwork() {
  const local = await startLocalNetwork(scratchFolder());
  afterAll(() => local.stop());
  return { ...local, blobs: memoryBlobs() };
}

export async function fundedSigner(network, privateKey = generatePrivateKey()) {
  const signer = keySigner(network, privateKey);
  await network.faucet(signer.address);
  return signer;
}
