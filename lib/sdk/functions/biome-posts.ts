import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { readAgentRecords } from "@/lib/network/ens/records";
import { createBiomeEnvelope } from "@/lib/protocol/envelope";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { parseName, tryNormalizeName } from "@/lib/protocol/names";
import { RECORD_KEY } from "@/lib/protocol/records";
import { type Root, tryParseRoot } from "@/lib/protocol/root";
import type { BlobStorage } from "../blob-storage";
import type { ViemPublicClient, ViemWallet } from "../types";
import { toDocumentAuthor, toNetwork } from "./clients";
import { decryptBiomePayload, verifyEIP191 } from "./crypto";
import type { BiomeDoc, EnvelopeV2 } from "./documents";
import { envelopeSigningPayload } from "./envelope";

export type BuildBiomeEnvelopeArgs = {
  fromEns: string;
  biomeName: string;
  biomeVersion: number;
  biomeRoot: Root;
  payload: string;
  /** Take it from `joinBiome` just before each post, because a removed member still has the earlier key. */
  K: Uint8Array;
  thread?: string;
  context?: Root;
  history?: Root;
};

export type DecryptedBiomeEnvelope = { text: string; envelope: EnvelopeV2 };

export async function buildBiomeEnvelope(
  args: BuildBiomeEnvelopeArgs,
  wallet: ViemWallet,
): Promise<EnvelopeV2> {
  const { K: key, payload: text, thread, context, history } = args;
  const biome = { name: parseName(args.biomeName), version: args.biomeVersion, root: args.biomeRoot };
  const author = toDocumentAuthor(args.fromEns, wallet);
  return { ...(await createBiomeEnvelope(author, { biome, key, text, thread, context, history })), v: 2 };
}

const noBlobs = () => Promise.reject(new Error("Checking a post reads records, and no blobs."));
const NO_STORAGE: BlobStorage = { uploadBlob: noBlobs, downloadBlob: noBlobs };

/**
 * An envelope does not say when it was appended, so this requires a sender who is a member of `doc` and who
 * signed with its current address. `Hermes.fetchBiomeInbox` also accepts the older posts of past members.
 */
export async function decryptBiomeEnvelope(
  envelope: EnvelopeV2,
  K: Uint8Array,
  doc: BiomeDoc,
  publicClient: ViemPublicClient,
): Promise<DecryptedBiomeEnvelope> {
  const { sig, ...unsigned } = envelope;
  const { biome, to } = envelope;
  const [name, from] = [parseName(doc.name), parseName(envelope.from)];
  if (!biome || [to, biome.name].some((each) => tryNormalizeName(each) !== name))
    throw new InvalidDocumentError("recipient", `It is not a post in ${name}.`);
  if (!doc.members.some(({ ens }) => tryNormalizeName(ens) === from))
    throw new InvalidDocumentError("membership", `${from} is not a member of ${name}.`);
  const network = await toNetwork(publicClient, NO_STORAGE);
  const { address } = await readAgentRecords(network, from);
  if (!address || !(await verifyEIP191(address, envelopeSigningPayload(unsigned), sig)))
    throw new InvalidDocumentError("signature", `The post has a bad signature: ${from} did not sign it.`);
  const reader = await getPinnedReader(network);
  const roots = await reader.valueHistory(name, RECORD_KEY.biomeRoot);
  const versions = await reader.valueHistory(name, RECORD_KEY.biomeVersion);
  const hadRoot = roots.some((root) => tryParseRoot(root) === biome.root.toLowerCase());
  if (!hadRoot || !versions.some((version) => Number(version) === biome.version)) {
    throw (
      reader.chain.retention.missing ??
      new InvalidDocumentError("record-mismatch", `It refers to a version that ${name} has never had.`)
    );
  }
  return { text: decryptBiomePayload(envelope.ciphertext, envelope.nonce, K), envelope };
}
