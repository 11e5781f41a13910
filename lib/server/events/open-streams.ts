/** One address may be a whole office, and each wallet's tabs share a stream. */
const MAX_STREAMS_PER_CLIENT = 200;

/** Counts the event streams that each remote client has open on this instance. */
export class OpenStreams {
  readonly #counts = new Map<string, number>();

  /** Returns a function that releases the place, or `undefined` if the client is at its limit. */
  acquire(client: string): (() => void) | undefined {
    if ((this.#counts.get(client) ?? 0) >= MAX_STREAMS_PER_CLIENT) return undefined;
    this.#add(client, 1);
    return () => this.#add(client, -1);
  }

  #add(client: string, change: number): void {
    const count = (this.#counts.get(client) ?? 0) + change;
    if (count > 0) this.#counts.set(client, count);
    else this.#counts.delete(client);
  }
}
