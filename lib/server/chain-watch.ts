import { ChainUnavailableError } from "@/lib/network/chain-unavailable";
import { within } from "@/lib/network/deadline";
import { type Ledger, readHead } from "@/lib/network/network";

const PROBE_TIMEOUT_MS = 2000;
const PROBE_EVERY_MS = 500;

/** Distinguishes a chain outage from one slow or failed query, and detects when the outage ends. */
export class ChainWatch {
  #down = false;
  #checking: Promise<boolean> | undefined;

  constructor(
    readonly ledger: Ledger,
    readonly onOutage?: (error: Error) => void,
  ) {}

  /** True from a failed check until the chain next responds. */
  get isDown(): boolean {
    return this.#down;
  }

  /** Returns whether the chain responds within `PROBE_TIMEOUT_MS`. */
  async check(): Promise<boolean> {
    if (this.#down) return false;
    this.#checking ??= within(PROBE_TIMEOUT_MS, this.#probe()).then((answered = false) => {
      this.#checking = undefined;
      if (!answered) void this.#watchOutage();
      return answered;
    });
    return this.#checking;
  }

  async #probe(): Promise<boolean> {
    try {
      await readHead(this.ledger);
      this.#down = false;
      return true;
    } catch {
      return false;
    }
  }

  /** Probes overlap, because the connection of an earlier probe may hang forever. */
  async #watchOutage(): Promise<void> {
    this.#down = true;
    this.onOutage?.(new ChainUnavailableError());
    while (this.#down) {
      void this.#probe();
      await new Promise((resolve) => setTimeout(resolve, PROBE_EVERY_MS).unref());
    }
  }
}
