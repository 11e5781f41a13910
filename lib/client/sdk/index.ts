// The SDK's public API. Keep everything exported here backward compatible.
export { MissingLogsError } from "@/lib/network/log-retention";
export { PolicyDeniedError } from "@/lib/protocol/permissions";
export type { AgentPolicy, AgentPolicyPatch } from "@/lib/protocol/policy";
export type { BiomeChange } from "../biomes/change";
export type { SendResult } from "../send/sender";
export type { BiomeInfo } from "./administration";
export type {
  BiomeReceivedMessage,
  BridgeArgs,
  HermesConfig,
  PolicyDropInfo,
  ReceivedMessage,
} from "./config";
export { Hermes } from "./hermes";
export type { HistoryEntry, HistoryWalk, PinnedContext } from "./history";
export type { SendOptions } from "./mailroom";
