import type { Hex } from "viem";
import { MAX_FOLLOWED_AGENTS, type Subscription } from "@/lib/api/events";
import { EventHub } from "./event-hub";
import { followEventStream, type StreamConnection } from "./event-stream";

/** Agents that start together join the stream together. */
const REOPEN_DELAY_MS = 200;

/** A program's one event stream, for however many agents it follows. */
export class ConsoleEvents extends EventHub {
  #agents: string[] = [];
  #documents: Hex[] = [];
  #stream: AbortController | undefined;
  #reopening: ReturnType<typeof setTimeout> | undefined;
  #stopped = false;
  #openedWith: string | undefined;

  constructor(
    readonly connection: StreamConnection,
    readonly role: Subscription["role"],
  ) {
    super();
    // An agent is left out if the console has forgotten its sign-in. Its polls sign in again.
    this.subscribe(({ type }) => {
      if (type === "tick" && this.#openedWith !== connection.session.token) this.follow(this.#agents);
    });
  }

  /** Opens the stream, or replaces it. The agents must be signed in already. */
  follow(agents: string[]): void {
    this.#agents = agents.slice(0, MAX_FOLLOWED_AGENTS);
    if (this.#stopped) return;
    const isFirst = this.#reopening === undefined && agents.length === 0;
    clearTimeout(this.#reopening);
    this.#reopening = setTimeout(() => this.#open(), isFirst ? 0 : REOPEN_DELAY_MS);
  }

  /** Opens the stream if it is not open, and replaces it if the documents have changed. */
  followDocuments(ids: Hex[]): void {
    if (this.#reopening && `${ids}` === `${this.#documents}`) return;
    this.#documents = ids;
    this.follow(this.#agents);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#reopening);
    this.#stream?.abort();
    this.dispatch({ type: "closed" });
  }

  #open(): void {
    this.#stream?.abort();
    this.#stream = new AbortController();
    this.#openedWith = this.connection.session.token;
    const subscription = { role: this.role, agents: this.#agents, documents: this.#documents };
    void followEventStream(this.connection, subscription, this.dispatch, this.#stream.signal);
  }
}
