import pLimit from "p-limit";
import type { AgentSettings } from "@/lib/client/settings/agent-settings";
import { changePolicy } from "@/lib/client/settings/changes";
import { getPolicy, type Settings } from "@/lib/client/settings/settings";
import { sameJson } from "@/lib/protocol/canonical-json";
import { type AgentPolicy, type AgentPolicyPatch, defaultPolicy, patchPolicy } from "@/lib/protocol/policy";
import type { Keystore } from "./keystore";

/**
 * The key file's copy of the policy. `updatePolicy` is synchronous and works before any connection, so its
 * patches are kept in the file until `flushTo` moves them to the agent's settings.
 */
export class KeyFilePolicy {
  readonly #keystore: Keystore;
  readonly #mutex = pLimit(1);

  constructor(keystore: Keystore) {
    this.#keystore = keystore;
  }

  get cached(): AgentPolicy {
    return this.#keystore.contents.policy ?? defaultPolicy();
  }

  patch(patch: AgentPolicyPatch): void {
    this.#keystore.update(({ policy = defaultPolicy(), unsavedPolicy = [] }) => ({
      policy: patchPolicy(policy, patch),
      unsavedPolicy: [
        ...unsavedPolicy,
        { ...patch, changedAt: Math.max(Date.now(), (unsavedPolicy.at(-1)?.changedAt ?? 0) + 1) },
      ],
    }));
  }

  /** Queues the file's patches in the settings, and removes them from the file once they are durable. */
  flushTo(settings: AgentSettings): Promise<void> {
    return this.#mutex(async () => {
      const patches = this.#keystore.contents.unsavedPolicy ?? [];
      if (patches.length === 0) return;
      await Promise.all(patches.map((patch) => settings.change(changePolicy(patch), patch.changedAt)));
      const { state } = settings;
      if ("durable" in state && !state.durable) return;
      this.#tryUpdate(({ unsavedPolicy = [] }) => {
        const later = unsavedPolicy.filter((each) => !patches.some((patch) => sameJson(patch, each)));
        return { unsavedPolicy: later.length > 0 ? later : undefined };
      });
    });
  }

  copyFrom(settings: Settings): void {
    const merged = (patches: AgentPolicyPatch[] = []) => patches.reduce(patchPolicy, getPolicy(settings));
    if (!sameJson(merged(this.#keystore.contents.unsavedPolicy), this.cached))
      this.#tryUpdate(({ unsavedPolicy }) => ({ policy: merged(unsavedPolicy) }));
  }

  #tryUpdate(change: Parameters<Keystore["update"]>[0]): void {
    try {
      this.#keystore.update(change);
    } catch {
      // A key file may be mounted read-only. The settings are the source of truth, and this is only a copy.
    }
  }
}
