const MIB = 2 ** 20;

/** How many bytes of unfinished request bodies may be held in memory. */
export const UPLOAD_BUDGET = { caller: 32 * MIB, address: 64 * MIB, total: 128 * MIB };

// The command's bundle and Next's each have a copy of this module, and both must count in one map.
const KEY = Symbol.for("hermes-console.unfinished-uploads");
const reserved: Map<string, number> = Reflect.get(globalThis, KEY) ?? new Map();
Reflect.set(globalThis, KEY, reserved);

type Account = { key: string; limit: number; label: string };

/** One request's share of the budget. */
export class UploadReservation {
  readonly #accounts: Account[];
  #bytes = 0;

  /** The token is not verified yet, so the IP address has a limit too, which fake tokens cannot evade. */
  constructor({ token, address }: { token: string | undefined; address: string }) {
    const caller = token ? `token ${token}` : `anonymous ${address}`;
    this.#accounts = [
      { key: caller, limit: UPLOAD_BUDGET.caller, label: "one caller" },
      { key: `address ${address}`, limit: UPLOAD_BUDGET.address, label: "one address" },
      { key: "total", limit: UPLOAD_BUDGET.total, label: "all callers" },
    ];
  }

  /** Reserves `bytes` more. If they do not fit, it reserves nothing and returns an error message. */
  grow(bytes: number): string | undefined {
    const over = this.#accounts.find(({ key, limit }) => (reserved.get(key) ?? 0) + bytes > limit);
    if (over)
      return `Unfinished uploads are over the limit of ${over.limit / MIB} MiB for ${over.label}. Try again shortly.`;
    this.#add(bytes);
    return undefined;
  }

  release(): void {
    this.#add(-this.#bytes);
  }

  #add(bytes: number): void {
    this.#bytes += bytes;
    for (const { key } of this.#accounts) {
      const sum = (reserved.get(key) ?? 0) + bytes;
      if (sum > 0) reserved.set(key, sum);
      else reserved.delete(key);
    }
  }
}
