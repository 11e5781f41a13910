import { ChainUnavailableError } from "@/lib/network/chain-unavailable";
import { within } from "@/lib/network/deadline";
import type { RpcEndpoint } from "@/lib/network/json-rpc";

const TIMEOUT_MS = 10_000;
/** A dump takes longer as the chain grows. */
const DUMP_TIMEOUT_MS = 120_000;

/**
 * A circuit breaker for a node that may freeze. After one call has timed out, the others fail at once, until the
 * node answers a probe. Without it, each call in a queue would wait for a time-out of its own.
 */
export function failFast(endpoint: RpcEndpoint, timeoutMs = TIMEOUT_MS): RpcEndpoint {
  let probe: Promise<void> | undefined;
  const reset = () => {
    probe = undefined;
  };
  return async (calls) => {
    if (probe) throw new ChainUnavailableError();
    const dumps = calls.some(({ method }) => method === "anvil_dumpState");
    const answers = await within(dumps ? DUMP_TIMEOUT_MS : timeoutMs, endpoint(calls));
    if (answers) return answers;
    probe ??= endpoint([{ method: "eth_blockNumber" }]).then(reset, reset);
    throw new ChainUnavailableError();
  };
}
