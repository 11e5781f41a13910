export { MissingLogsError } from "@/lib/network/rpc/log-retention";
export { PolicyDeniedError } from "@/lib/protocol/permissions";
