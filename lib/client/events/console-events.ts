import { MAX_FOLLOWED_AGENTS, type Subscription } from "@/lib/api/events";
import { EventHub } from "./event-hub";
import { followEventStream, type StreamConnection } from "./event-stream";

/** Agents that start together join the stream together. */
const REOPEN_DELAY_MS = 200;

/** A program's one event stream, for however many agents it follows. */
export class ConsoleEvents extends EventHub {
  #agents: string[] = [];
  #stream: AbortController | undefined;
  #reopening: ReturnType<typeof setTimeout> | undefined;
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
    clearTimeout(this.#reopening);
    this.#reopening = setTimeout(() => this.#open(), REOPEN_DELAY_MS);
  }

  stop(): void {
    clearTimeout(this.#reopening);
    this.#stream?.abort();
    this.dispatch({ type: "closed" });
  }

  #open(): void {
    this.#stream?.abort();
    this.#stream = new AbortController();
    this.#openedWith = this.connection.session.token;
    const subscription = { role: this.role, agents: this.#agents };
    void followEventStream(this.connection, subscription, this.dispatch, this.#stream.signal);
  }
}
