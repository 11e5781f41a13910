import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "@/lib/client/agent";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { LATEST_POSITION, type Relationship } from "@/lib/network/ens/ownership/periods";
import { readOwnershipPair } from "@/lib/network/ens/ownership/read-ownership";
import { isRetryable } from "@/lib/network/errors";
import { type Backend, type BackendOutput, TurnError } from "../backend";
import type { UnacceptedSender } from "../sources/messages/admission";
import type { AdmissionRules } from "../sources/messages/rules";
import { pinOriginalOwners } from "../sources/messages/scopes";

const RETRY_MS = 1000;
const OWNER_CHANGED = "The turn was not completed, because the upstream agent's name has changed hands.";

type OwnerCheckOptions = {
  agent: Agent;
  journal: SqliteStore;
  rules(): Promise<AdmissionRules>;
  onStranger(stranger: UnacceptedSender): void;
};

/** Stops `--dm` from sending turns to a new owner of `name`, or using its answers, until it is accepted. */
export function withOwnerCheck(backend: Backend, name: string, options: OwnerCheckOptions): Backend {
  const { agent, journal, rules, onStranger } = options;
  async function readRelationship(signal: AbortSignal): Promise<Relationship> {
    for (;;) {
      try {
        const [own, contact] = await readOwnershipPair(
          await getPinnedReader(agent.network),
          agent.identity.name,
          name,
        );
        return pinOriginalOwners(journal, name, own, contact, LATEST_POSITION);
      } catch (error) {
        if (!isRetryable(error)) throw error;
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  }
  return {
    ...backend,
    async runTurn(input, { signal, send }) {
      const relationship = await readRelationship(signal);
      if (!(await rules()).acceptsOwner(name, relationship)) {
        onStranger({ name, owner: relationship.owner });
        throw new TurnError(OWNER_CHANGED);
      }
      const answer: BackendOutput[] = [];
      const finish = await backend.runTurn(input, {
        signal,
        send: (output) => (output.type === "text" ? answer.push(output) : send(output)),
      });
      if ((await readRelationship(signal)).id !== relationship.id) throw new TurnError(OWNER_CHANGED);
      for (const output of answer) send(output);
      return finish;
    },
  };
}
