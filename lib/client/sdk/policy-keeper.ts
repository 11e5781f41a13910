import pLimit from "p-limit";
import type { ConsoleSession } from "@/lib/network/console-session";
import { type AgentPolicy, type AgentPolicyPatch, defaultPolicy, patchPolicy } from "@/lib/protocol/policy";
import type { Agent } from "../agent";
import { sameJson } from "../biomes/change";
import { fetchSettings, updateSettings } from "../settings";
import type { Keystore } from "./keystore";

/** The policy follows the agent: the console holds it, and the key file has the last one known. */
export class PolicyKeeper {
  readonly #keystore: Keystore;
  readonly #turn = pLimit(1);

  constructor(keystore: Keystore) {
    this.#keystore = keystore;
  }

  get known(): AgentPolicy {
    return this.#keystore.contents.policy ?? defaultPolicy();
  }

  /** It holds here at once, and is queued for the console, so that it survives an outage. */
  patch(patch: AgentPolicyPatch): void {
    this.#keystore.update(({ policy = defaultPolicy(), unsavedPolicy = [] }) => ({
      policy: patchPolicy(policy, patch),
      unsavedPolicy: [...unsavedPolicy, patch],
    }));
  }

  /** Hands over queued patches, and takes the console's policy. If that fails, the last known one stands. */
  refresh(session: ConsoleSession, agent: Agent): Promise<AgentPolicy> {
    return this.#turn(async () => {
      // Signing in would be a prompt that the program did not ask for.
      if (!agent.signer.prompts) await this.#exchange(session, agent).catch(() => {});
      return this.known;
    });
  }

  async #exchange(session: ConsoleSession, agent: Agent): Promise<void> {
    const seed = this.known;
    const patches = this.#keystore.contents.unsavedPolicy ?? [];
    const fetched = patches.length === 0 ? (await fetchSettings(session, agent)).policy : undefined;

    const { policy = seed } = fetched
      ? { policy: fetched }
      : await updateSettings(session, agent, (settings) => ({
          ...settings,
          policy: settings.policy ? patches.reduce(patchPolicy, settings.policy) : seed,
        }));
    if (patches.length === 0 && sameJson(policy, seed)) return;
    this.#keystore.update(({ unsavedPolicy = [] }) => {
      const later = unsavedPolicy.slice(patches.length);
      return {
        policy: later.reduce(patchPolicy, policy),
        unsavedPolicy: later.length > 0 ? later : undefined,
      };
    });
  }
}
