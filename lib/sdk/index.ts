// The SDK's public API. Keep everything exported here backward compatible.

export type { SendResult } from "@/lib/client/outbox/sender";
export type { BiomeChange } from "@/lib/protocol/biome-change";
export type { AgentPolicy, AgentPolicyPatch } from "@/lib/protocol/policy";
export type { SendOptions, SendOptions as SendToBiomeOptions } from "./agent-client";
export type { BiomeInfo } from "./biomes";
export type { BlobStorage } from "./blob-storage";
export * from "./errors";
export * from "./functions";
export { Hermes } from "./hermes";
export type { HistoryEntry, HistoryWalk, PinnedContext } from "./history";
export type { BiomeReceivedMessage, ReceivedMessage } from "./received";
export type {
  ActivityRecord,
  AskOptions,
  AskResult,
  Attachment,
  BridgeArgs,
  BridgeResult,
  HermesConfig,
  PolicyDropInfo,
  ReceivedFile,
  ZeroGConfig as StorageConfig,
} from "./types";
