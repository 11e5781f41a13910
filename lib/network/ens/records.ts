import type { Address } from "viem";
import { getEnsAddress, getEnsText } from "viem/actions";
import { NameError } from "@/lib/protocol/errors";
import { type AgentRecords, parsePublicKeyRecord, RECORD_KEY } from "@/lib/protocol/records";
import { isRefusedByNode } from "../errors";
import type { ChainClient } from "../network";
import { tryBatchedCall } from "../rpc/multicall";
import { readOwner } from "./names";
import { decodeRecordResult, encodeRecordCall } from "./record-call";

/** Stands for the address record (coin 60) wherever a text record's key is expected. */
export const ADDR_KEY = "addr";

/** Reads a record now, or at the end of `block`. Resolves to `undefined` if unset, and rejects on failure. */
export async function readRecord(
  chain: ChainClient,
  name: string,
  key: string,
  block?: number,
): Promise<string | undefined> {
  const { client, config } = chain;
  const isAddress = key === ADDR_KEY;
  const blockNumber = block === undefined ? undefined : BigInt(block);
  const read = async (viemClient: typeof client) =>
    (await (isAddress
      ? getEnsAddress(viemClient, { name, blockNumber })
      : getEnsText(viemClient, { name, key, blockNumber }))) ?? undefined;
  try {
    const data = encodeRecordCall(name, isAddress ? undefined : key);
    const result = await tryBatchedCall(chain, { to: config.contracts.ensUniversalResolver, data }, block);
    // viem tells the reverts that mean "no such record" from the others.
    return result ? decodeRecordResult(isAddress ? "addr" : "text", result) || undefined : await read(client);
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

export async function readAgentRecords(chain: ChainClient, name: string): Promise<AgentRecords> {
  const read = (key: string) => readRecord(chain, name, key);
  return toAgentRecords(...(await Promise.all([read(ADDR_KEY), read(RECORD_KEY.publicKey)])));
}

/** Reads a recipient's current public key. The error says whether the name or only its key is missing. */
export async function readRecipientKey(chain: ChainClient, name: string): Promise<string> {
  const [records, owner] = await Promise.all([readAgentRecords(chain, name), readOwner(chain, name)]);
  if (records.publicKey) return records.publicKey;
  if (records.address ?? owner)
    throw new NameError(
      "NO_PUBLISHED_KEY",
      `${name} has no encryption key, so it cannot receive messages yet.`,
    );
  throw new NameError("NAME_NOT_FOUND", `${name} does not exist on this network. Check the spelling.`);
}

/** A name that is an agent as well as a biome counts as an agent. */
export async function isBiome(chain: ChainClient, name: string): Promise<boolean> {
  const read = (key: string) => readRecord(chain, name, key);
  const [root, publicKey] = await Promise.all([read(RECORD_KEY.biomeRoot), read(RECORD_KEY.publicKey)]);
  return root !== undefined && publicKey === undefined;
}

/** A biome must not get an agent's key, because messages to it would then be read as direct messages. */
export async function assertNotBiome(chain: ChainClient, name: string): Promise<void> {
  if (await isBiome(chain, name))
    throw new NameError("NAME_TAKEN", `${name} is already a biome. Choose another name.`);
}
