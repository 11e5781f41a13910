import { ChainUnavailableError } from "@/lib/network/chain-unavailable";
import { within } from "@/lib/network/deadline";
import { type Ledger, readHead } from "@/lib/network/network";

const PROBE_TIMEOUT_MS = 2000;
const PROBE_EVERY_MS = 500;

/** Tells an outage of the chain from one slow or failed query, and notices when it is over. */
export class ChainWatch {
  #down = false;
  #checking: Promise<boolean> | undefined;

  constructor(
    readonly ledger: Ledger,
    readonly onOutage?: (error: Error) => void,
  ) {}

  /** The chain has failed a check, and has not answered since. */
  get isDown(): boolean {
    return this.#down;
  }

  /** Says whether the chain answers, within two seconds. */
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

  /** No probe waits for the one before it, whose connection may never answer. */
  async #watchOutage(): Promise<void> {
    this.#down = true;
    this.onOutage?.(new ChainUnavailableError());
    while (this.#down) {
      void this.#probe();
      await new Promise((resolve) => setTimeout(resolve, PROBE_EVERY_MS).unref());
    }
  }
}
