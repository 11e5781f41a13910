import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "@/lib/client/agent";
import { lookUp } from "@/lib/client/chain-reader";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { mayPass } from "@/lib/network/errors";
import { readBothOwnerships } from "@/lib/network/ownership/read";
import { NOW, type Relationship } from "@/lib/network/ownership/tenures";
import { type Backend, type Output, TurnError } from "../backend";
import type { Rules } from "../rules";
import type { Stranger } from "../sealed/admission";
import { pinOriginal } from "../sealed/scopes";

const RETRY_MS = 1000;
const CHANGED_HANDS = "The turn was not completed, because the upstream agent's name has changed hands.";

type Options = {
  agent: Agent;
  journal: SqliteStore;
  rules(): Promise<Rules>;
  onStranger(stranger: Stranger): void;
};

/** Stops `--dm` from sending turns to a new owner of `name`, or using its answers, until it is accepted. */
export function withOwnerCheck(backend: Backend, name: string, options: Options): Backend {
  const { agent, journal, rules, onStranger } = options;
  async function readRelationship(signal: AbortSignal): Promise<Relationship> {
    for (;;) {
      try {
        const [own, peer] = await readBothOwnerships(await lookUp(agent.network), agent.identity.name, name);
        return pinOriginal(journal, name, own, peer, NOW);
      } catch (error) {
        if (!mayPass(error)) throw error;
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  }
  return {
    ...backend,
    async take(assignment, { signal, send }) {
      const asked = await readRelationship(signal);
      if (!(await rules()).acceptsOwner(name, asked)) {
        onStranger({ name, owner: asked.owner });
        throw new TurnError(CHANGED_HANDS);
      }
      const answer: Output[] = [];
      const finish = await backend.take(assignment, {
        signal,
        send: (output) => (output.type === "text" ? answer.push(output) : send(output)),
      });
      if ((await readRelationship(signal)).id !== asked.id) throw new TurnError(CHANGED_HANDS);
      for (const output of answer) send(output);
      return finish;
    },
  };
}
