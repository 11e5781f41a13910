import type { EventHub } from "@/lib/client/events/event-hub";
import { hasMember } from "@/lib/protocol/biome";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { Asker } from "@/lib/sdk/asker";
import { type AdmissionRules, readAdmissionRules } from "../consent/rules";
import type { AgentTools } from "./agent-tools";
import { Delegator } from "./delegator";
import { PeerClient } from "./peer-client";
import { readMemberBiomes } from "./routing";

/** The tools for someone who has the agent's key, outside any turn. No sender can steer their questions. */
export function createKeyHolderTools(client: AgentClient, events: EventHub): AgentTools {
  function inbox() {
    client.inbox.discover = true;
    return client.inbox;
  }

  /** Besides the names that the agent's runners answer, this reaches its biomes and their members. */
  async function rules(): Promise<AdmissionRules> {
    const { allowedOwners: pins = {}, fleetNames = {} } = await client.readSettings();
    const allowed = [
      ...Object.keys(pins).map((name) => ({ name })),
      ...Object.entries(fleetNames).map(([name, owner]) => ({ name, owner })),
    ];
    const base = await readAdmissionRules(client, { allowed, pins });
    const biomes = [...readMemberBiomes(inbox(), client.agent.identity).values()].filter(
      ({ name }) => base.consentOf(name) !== "blocked",
    );
    const isShared = (name: string) =>
      !base.consentOf(name) && biomes.some((biome) => biome.name === name || hasMember(biome, name));
    return {
      ...base,
      consentOf: (name) => (isShared(name) ? "accepted" : base.consentOf(name)),
      acceptsOwner: (name, relationship) => isShared(name) || base.acceptsOwner(name, relationship),
    };
  }

  const asker = new Asker({ client, inbox, events });
  return new Delegator({ client, inbox, rules, asker, peers: new PeerClient(client) });
}
