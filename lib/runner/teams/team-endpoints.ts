import type { EventHub } from "@/lib/client/events/event-hub";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import { readTeam } from "@/lib/protocol/team";
import type { Runner } from "../runner";
import type { DelegatorHost } from "../tools/delegator";
import { readMemberBiomes } from "../tools/routing";
import { CLOSED_REASON, isOpenToCallers } from "./open-to-callers";

const POLL_MS = 5000;

type ServedTeam = Pick<Runner, "running" | "stop">;

type TeamEndpointsOptions = Pick<DelegatorHost, "client" | "inbox" | "rules"> & {
  events: EventHub;
  serve(biome: string): Promise<ServedTeam>;
  onError(error: unknown): void;
};

/** Serves the A2A endpoint of each team that an agent leads, for as long as its policy allows that. */
export class TeamEndpoints {
  readonly #served = new Map<string, ServedTeam>();
  readonly #polling: Poller;
  #led: string[] = [];

  constructor(readonly options: TeamEndpointsOptions) {
    const { client, events, onError } = options;
    const { name } = client.agent.identity;
    this.#polling = startPolling(() => this.#update(), {
      everyMs: POLL_MS,
      // The hub's ticks are left out, so that an idle lead makes no more requests than any other agent.
      wakeOn: (wake) =>
        events.subscribe((event) => {
          if (event.type === "settings" ? event.agent === name : ["open", "closed"].includes(event.type))
            wake();
        }),
      canWait: () => events.covers(name),
      onError,
    });
  }

  /** Call it after each sync, which may have changed whom the agent leads. */
  readonly onSync = (): void => {
    const { client, inbox } = this.options;
    const { identity } = client.agent;
    const biomes = [...readMemberBiomes(inbox(), identity).values()];
    const led = biomes.filter((biome) => readTeam(biome)?.lead === identity.name).map(({ name }) => name);
    if (`${led}` === `${this.#led}`) return;
    this.#led = led;
    this.#polling.wake();
  };

  async stop(): Promise<void> {
    await this.#polling.stop();
    await Promise.all([...this.#served.keys()].map((biome) => this.#stopServing(biome)));
  }

  async #update(): Promise<void> {
    const { rules, serve, onError } = this.options;
    const current = this.#led.length > 0 ? await rules() : undefined;
    const wanted = this.#led.filter((biome) => current && isOpenToCallers(current, biome));
    for (const biome of this.#served.keys())
      if (!wanted.includes(biome)) await this.#stopServing(biome, CLOSED_REASON);
    for (const biome of wanted.filter((each) => !this.#served.has(each))) {
      const team = await serve(biome);
      this.#served.set(biome, team);
      team.running.catch(async (error: unknown) => {
        onError(error);
        await this.#stopServing(biome).catch(onError);
        setTimeout(this.#polling.wake, POLL_MS).unref();
      });
    }
  }

  /** Without `reason`, the next run picks up the team's open tasks. */
  async #stopServing(biome: string, reason?: string): Promise<void> {
    const team = this.#served.get(biome);
    this.#served.delete(biome);
    await team?.stop(reason);
  }
}
