// The reference SDK's standalone functions and their types, under its names. See docs/sdk.md.

export type { KeyPair } from "@/lib/protocol/box";
export { canonicalJson as canonicalize } from "@/lib/protocol/canonical-json";
export type {
  PolicyChannel,
  PolicyChannel as BridgeChannel,
  PolicySwitch as PolicyDeniedReason,
} from "@/lib/protocol/permissions";
export { type BiomePolicy, defaultPolicy } from "@/lib/protocol/policy";
export { computeRoot } from "@/lib/protocol/root";
export * from "./biome-posts";
export {
  addMember,
  type BiomeContext,
  buildUnsignedBiomeDoc,
  type CreateBiomeArgs,
  createBiome,
  type JoinBiomeResult,
  type JoinBiomeResult as CreateBiomeResult,
  joinBiome,
  removeMember,
} from "./biomes";
export {
  decryptBiomePayload,
  decryptMessage,
  encryptBiomePayload,
  encryptMessage,
  generateKeyPair,
  generateKeyPairFromSignature,
  keygenMessage,
  signEIP191,
  unwrapKey,
  verifyEIP191,
  wrapKey,
} from "./crypto";
export type {
  AnimaDoc,
  AnimusDoc,
  BiomeDoc,
  BiomeDocMember as BiomeMember,
  Ciphertext as BiomeWrap,
  EncryptedManifestBlob,
  EnvelopeV2 as Envelope,
  ManifestDoc as Manifest,
  ManifestDocEntry as ManifestEntry,
  ManifestKind,
  UnsignedAnimaDoc,
  UnsignedAnimusDoc,
  UnsignedBiomeDoc,
  UnsignedEnvelope,
  UnsignedManifest,
} from "./documents";
export {
  type PublishedAgent as AgentRecords,
  resolveAgent,
  resolveBiomeRecords,
  setAgentRecords,
  setAnimaRecord,
  setAnimusRecord,
  setBiomeRecords,
} from "./ens";
export {
  envelopeSigningPayload,
  parseEnvelope,
  ReplayCache,
  serializeEnvelope,
} from "./envelope";
export {
  appendToInbox,
  type InboxConfig,
  type InboxEvent as InboxMessage,
  readInbox,
  readReplies,
  replyToInbox,
} from "./inbox";
export * from "./instructions";
export {
  type BiomeKeyEntry,
  getLastHistoryRoot,
  hasInboundFromPeer,
  historyKey,
  type KeystoreData as Keystore,
  loadBiomeKey,
  loadKeystore,
  loadPolicy,
  recordInboundPeer,
  saveBiomeKey,
  saveKeystore,
  savePolicy,
  setLastHistoryRoot,
  tryLoadKeystore,
} from "./keystore";
export * from "./manifests";
export * from "./policy";
export * from "./signatures";
export { ZeroGStorage } from "./storage";
