import { type ChainClient, readHeadNumber } from "@/lib/network/network";
import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import { raceTimeout } from "@/lib/network/timeout";
import type { NetworkProvider } from "../networks/provider";

const PROBE_TIMEOUT_MS = 2000;
const PROBE_INTERVAL_MS = 500;

/** Distinguishes a chain outage from one slow or failed query, and detects when the outage ends. */
export class ChainOutageDetector {
  #down = false;
  #checking: Promise<boolean> | undefined;

  constructor(
    readonly chain: ChainClient & Pick<NetworkProvider, "wasPausedSince">,
    readonly onOutage?: (error: Error) => void,
  ) {}

  /** True from a failed check until the chain next responds. */
  get isDown(): boolean {
    return this.#down;
  }

  /** Returns whether the chain responds within `PROBE_TIMEOUT_MS`. */
  async check(): Promise<boolean> {
    if (this.#down) return false;
    this.#checking ??= this.#probeInTime().then((responded) => {
      this.#checking = undefined;
      if (!responded) void this.#probeUntilRecovered();
      return responded;
    });
    return this.#checking;
  }

  /** A pause that the chain has announced does not count against the probe's time. */
  async #probeInTime(): Promise<boolean> {
    const probe = this.#probe();
    for (;;) {
      const startedAt = Date.now();
      const responded = await raceTimeout(PROBE_TIMEOUT_MS, probe);
      if (responded !== undefined || !this.chain.wasPausedSince?.(startedAt)) return responded ?? false;
    }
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
