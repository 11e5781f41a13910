import type { Address, Hash } from "viem";
import * as z from "zod";
import { ADDR_KEY, assertNotBiome, readAgentRecords, readRecord } from "@/lib/network/ens/records";
import { buildRecordCalls, type RecordValues } from "@/lib/network/ens/write-records";
import { sendAndConfirm } from "@/lib/network/rpc/signer";
import { InvalidInputError, NameError } from "@/lib/protocol/errors";
import { addressField, base64KeyField, formatZodIssues } from "@/lib/protocol/fields";
import { parseName } from "@/lib/protocol/names";
import { parseInboxRecord, RECORD_KEY } from "@/lib/protocol/records";
import { parseRoot, type Root } from "@/lib/protocol/root";
import type { ViemPublicClient } from "../types";
import { type MaybeConnectedWallet, toChainClient, toSigner } from "./clients";

export type PublishedAgent = { addr: Address; pubkey: string; inbox: string };

const agentSchema = z.object({
  addr: addressField,
  pubkey: base64KeyField,
  inbox: z.string().refine(parseInboxRecord, "expected a contract's address, with or without :<name>"),
});

export async function resolveAgent(ens: string, publicClient: ViemPublicClient): Promise<PublishedAgent> {
  const [name, chain] = [parseName(ens), await toChainClient(publicClient)];
  const [{ address, publicKey }, inbox] = await Promise.all([
    readAgentRecords(chain, name),
    readRecord(chain, name, RECORD_KEY.inbox),
  ]);
  if (address && publicKey && inbox) return { addr: address, pubkey: publicKey, inbox };
  throw new NameError(
    "NO_PUBLISHED_KEY",
    `Missing ENS records: ${name} needs an address, a hermes.pubkey and a hermes.inbox.`,
  );
}

/** Reads only the records. `joinBiome` also verifies the document that they point to. */
export async function resolveBiomeRecords(
  biome: string,
  publicClient: ViemPublicClient,
): Promise<{ root: Root; version: number }> {
  const [name, chain] = [parseName(biome), await toChainClient(publicClient)];
  const [root, version] = await Promise.all([
    readRecord(chain, name, RECORD_KEY.biomeRoot),
    readRecord(chain, name, RECORD_KEY.biomeVersion),
  ]);
  if (!root || !version) throw new NameError("NOT_A_BIOME", `${name} is not a biome on this network.`);
  return { root: parseRoot(RECORD_KEY.biomeRoot, root), version: parseBiomeVersion(version) };
}

function parseBiomeVersion(value: string | number): number {
  const version = Number(value);
  if (Number.isSafeInteger(version) && version > 0) return version;
  throw new InvalidInputError(
    "INVALID_ARGUMENT",
    "A biome's version must be a whole number, counting from 1.",
  );
}

export async function setAgentRecords(
  ens: string,
  records: PublishedAgent,
  publicClient: ViemPublicClient,
  wallet: MaybeConnectedWallet,
): Promise<Hash> {
  const { data, error } = agentSchema.safeParse(records);
  if (error)
    throw new InvalidInputError(
      "INVALID_ARGUMENT",
      `These records cannot be published. ${formatZodIssues(error)}.`,
    );
  await assertNotBiome(await toChainClient(publicClient), parseName(ens));
  const values = {
    [ADDR_KEY]: data.addr,
    [RECORD_KEY.publicKey]: data.pubkey,
    [RECORD_KEY.inbox]: data.inbox,
  };
  return setRecords(ens, values, publicClient, wallet);
}

export async function setBiomeRecords(
  biome: string,
  root: Root,
  version: number,
  publicClient: ViemPublicClient,
  wallet: MaybeConnectedWallet,
): Promise<Hash> {
  const values = {
    [RECORD_KEY.biomeRoot]: parseRoot(RECORD_KEY.biomeRoot, root),
    [RECORD_KEY.biomeVersion]: `${parseBiomeVersion(version)}`,
  };
  return setRecords(biome, values, publicClient, wallet);
}

const rootRecordSetter =
  (key: string) =>
  async (
    name: string,
    root: Root,
    publicClient: ViemPublicClient,
    wallet: MaybeConnectedWallet,
  ): Promise<Hash> =>
    setRecords(name, { [key]: parseRoot(key, root) }, publicClient, wallet);

export const setAnimaRecord = rootRecordSetter(RECORD_KEY.anima);
export const setAnimusRecord = rootRecordSetter(RECORD_KEY.animus);

/** Resolves once the transaction is mined, and rejects if it reverted. */
async function setRecords(
  name: string,
  values: RecordValues,
  publicClient: ViemPublicClient,
  wallet: MaybeConnectedWallet,
): Promise<Hash> {
  const chain = await toChainClient(publicClient);
  const signer = toSigner(chain, wallet);
  const [call] = await buildRecordCalls(chain, signer.address, [{ name: parseName(name), values }]);
  if (!call) throw new InvalidInputError("INVALID_ARGUMENT", "There are no records to set.");
  return (await sendAndConfirm(chain, signer, call)).transactionHash;
}
