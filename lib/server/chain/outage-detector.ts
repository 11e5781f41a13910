import { type ChainClient, readHeadNumber } from "@/lib/network/network";
import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import { raceTimeout } from "@/lib/network/timeout";

const PROBE_TIMEOUT_MS = 2000;
const PROBE_INTERVAL_MS = 500;

/** Distinguishes a chain outage from one slow or failed query, and detects when the outage ends. */
export class ChainOutageDetector {
  #down = false;
  #checking: Promise<boolean> | undefined;

  constructor(
    readonly chain: ChainClient,
    readonly onOutage?: (error: Error) => void,
  ) {}

  /** True from a failed check until the chain next responds. */
  get isDown(): boolean {
    return this.#down;
  }

  /** Returns whether the chain responds within `PROBE_TIMEOUT_MS`. */
  async check(): Promise<boolean> {
    if (this.#down) return false;
    this.#checking ??= raceTimeout(PROBE_TIMEOUT_MS, this.#probe()).then((responded = false) => {
      this.#checking = undefined;
      if (!responded) void this.#probeUntilRecovered();
      return responded;
    });
    return this.#checking;
  }

  async #probe(): Promise<boolean> {
    try {
      await readHeadNumber(this.chain);
      this.#down = false;
      return true;
    } catch {
      return false;
    }
  }

  /** Probes overlap, because the connection of an earlier probe may hang forever. */
  async #probeUntilRecovered(): Promise<void> {
    this.#down = true;
    this.onOutage?.(new ChainUnavailableError());
    while (this.#down) {
      void this.#probe();
      await new Promise((resolve) => setTimeout(resolve, PROBE_INTERVAL_MS).unref());
    }
  }
}
