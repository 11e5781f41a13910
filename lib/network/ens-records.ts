import type { Address } from "viem";
import { getEnsAddress, getEnsText } from "viem/actions";
import { type AgentRecords, parsePublicKeyRecord, RECORD } from "@/lib/protocol/records";
import { readOwner } from "./ens-names";
import { isRefusedByNode } from "./errors";
import type { Ledger } from "./network";

/** Stands for the address record (coin 60) wherever a text record's key is expected. */
export const ADDR = "addr";

/** Reads a record now, or at the end of `block`. Resolves to `undefined` if unset, and rejects on failure. */
export async function readRecord(
  { client }: Ledger,
  name: string,
  key: string,
  block?: number,
): Promise<string | undefined> {
  const blockNumber = block === undefined ? undefined : BigInt(block);
  const read = async (through: typeof client) =>
    (await (key === ADDR
      ? getEnsAddress(through, { name, blockNumber })
      : getEnsText(through, { name, key, blockNumber }))) ?? undefined;
  try {
    return await read(client);
  } catch (error) {
    // Another name's resolver may have made the whole multicall fail, so retry without batching.
    if (!isRefusedByNode(error)) throw error;
    return read({ ...client, batch: undefined });
  }
}

export const toAgentRecords = (address: string | undefined, publicKey: string | undefined): AgentRecords => ({
  address: address as Address | undefined,
  publicKey: parsePublicKeyRecord(publicKey),
});

export async function readAgentRecords(ledger: Ledger, name: string): Promise<AgentRecords> {
  return toAgentRecords(
    ...(await Promise.all([readRecord(ledger, name, ADDR), readRecord(ledger, name, RECORD.publicKey)])),
  );
}

/** Reads a recipient's current public key. The error says whether the name or only its key is missing. */
export async function readRecipientKey(ledger: Ledger, name: string): Promise<string> {
  const [{ address, publicKey }, owner] = await Promise.all([
    readAgentRecords(ledger, name),
    readOwner(ledger, name),
  ]);
  if (publicKey) return publicKey;
  throw new Error(
    (address ?? owner)
      ? `${name} has no encryption key, so it cannot receive messages yet.`
      : `${name} does not exist on this network. Check the spelling.`,
  );
}

/** A name that is an agent as well as a biome counts as an agent. */
export async function isBiome(ledger: Ledger, name: string): Promise<boolean> {
  const [root, publicKey] = await Promise.all([
    readRecord(ledger, name, RECORD.biomeRoot),
    readRecord(ledger, name, RECORD.publicKey),
  ]);
  return root !== undefined && publicKey === undefined;
}

/** A biome must not get an agent's key, because messages to it would then be read as direct messages. */
export async function assertNotBiome(ledger: Ledger, name: string): Promise<void> {
  if (await isBiome(ledger, name)) throw new Error(`${name} is already a biome. Choose another name.`);
}
