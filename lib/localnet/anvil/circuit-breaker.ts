import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import type { RpcEndpoint } from "@/lib/network/rpc/json-rpc";
import { raceTimeout } from "@/lib/network/timeout";

const TIMEOUT_MS = 10_000;
/** `anvil_dumpState` takes longer as the chain grows. */
const DUMP_TIMEOUT_MS = 120_000;

/**
 * Guards against a frozen node. After one call times out, later calls fail at once until the node responds to
 * a probe. Otherwise each queued call would wait for its own time-out.
 */
export function withCircuitBreaker(endpoint: RpcEndpoint, timeoutMs = TIMEOUT_MS): RpcEndpoint {
  let probe: Promise<void> | undefined;
  const reset = () => {
    probe = undefined;
  };
  return async (calls) => {
    if (probe) throw new ChainUnavailableError();
    const isDump = calls.some(({ method }) => method === "anvil_dumpState");
    const responses = await raceTimeout(isDump ? DUMP_TIMEOUT_MS : timeoutMs, endpoint(calls));
    if (responses) return responses;
    probe ??= endpoint([{ method: "eth_blockNumber" }]).then(reset, reset);
    throw new ChainUnavailableError();
  };
}
