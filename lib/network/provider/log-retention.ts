import { defineError } from "@/lib/protocol/errors";
import { singleFlight } from "../single-flight";
import type { BlockRange } from "./block-ranges";
import { findProbeLog, isLogServed, type ProbedChain, type ProbeLog } from "./retention-probe";

/** Every provider keeps this many of the newest blocks, so following the head needs no check. */
const RECENT_BLOCKS = 16;
/** How long to cache the result of a search that found no probe log. */
const SEARCH_RETRY_MS = 30_000;

/** The provider does not serve old logs, so what was read from it may be incomplete. */
export class MissingLogsError extends defineError("MissingLogsError", "MISSING_LOGS") {
  constructor(readonly evidence: string) {
    super(
      `The RPC provider has dropped old logs (${evidence}), so older messages, biomes and names may be missing. ` +
        "Use a provider that keeps all logs. For a console, set HERMES_RPC_URL.",
    );
  }
}

export const isRecentRange = ({ config }: ProbedChain, { from, to }: BlockRange): boolean =>
  from > config.fromBlock && to - from < RECENT_BLOCKS;

/** Tracks whether a provider still serves old logs. Many that prune them return `[]`, not an error. */
export class LogRetention {
  /** Set while the provider is known to lack old logs. */
  missing: MissingLogsError | undefined;
  /** Counts the times that old logs became available again. Anything read before that must be read again. */
  recoveries = 0;
  #probe: ProbeLog | undefined;
  #searchAgainAt = 0;

  /** Costs one request once a probe log has been found. Concurrent calls share one check. */
  readonly check = singleFlight(async (chain: ProbedChain, head: number) => {
    if (this.#probe && (await isLogServed(chain, this.#probe))) return undefined;
    if (!this.#probe && Date.now() < this.#searchAgainAt) return this.missing;
    const found = await findProbeLog(chain, head);
    this.#probe = found.state === "served" ? found.log : undefined;
    this.#searchAgainAt = Date.now() + SEARCH_RETRY_MS;
    if (found.state === "missing") this.missing ??= new MissingLogsError(found.evidence);
    else if (this.missing) [this.missing, this.recoveries] = [undefined, this.recoveries + 1];
    return this.missing;
  });
}
