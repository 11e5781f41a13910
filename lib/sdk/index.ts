// The SDK's public API. Keep everything exported here backward compatible.

export type { SendResult } from "@/lib/client/outbox/sender";
export type { BiomeChange } from "@/lib/protocol/biome-change";
export type { AgentPolicy, AgentPolicyPatch } from "@/lib/protocol/policy";
export type { SendOptions } from "./agent-client";
export type { BiomeInfo } from "./biomes";
export * from "./errors";
export { Hermes } from "./hermes";
export type { HistoryEntry, HistoryWalk, PinnedContext } from "./history";
export type {
  BiomeReceivedMessage,
  BridgeArgs,
  HermesConfig,
  PolicyDropInfo,
  ReceivedMessage,
} from "./types";
