import { v4 as uuid } from "uuid";
import { activityApi, MAX_SUBJECTS, type StoredTurn } from "@/lib/api/activity";
import type { ApiClient } from "@/lib/api/client";
import { tasksApi } from "@/lib/api/monitor";
import { defineError } from "@/lib/protocol/errors";
import type { Agent, Identity } from "../agent";
import { unsealValue } from "../store/sealed-store";
import { type Decision, digestOf, sealDecision } from "./decision";
import {
  isOpenState,
  markInterrupted,
  mayRunAgain,
  splitTurnId,
  subjectOf,
  type Turn,
  type TurnDetail,
  type TurnSummary,
} from "./turn";
import type { Usage } from "./usage";

export class TurnStateError extends defineError("TurnStateError", "TURN_STATE") {}

export type TurnPage = { turns: Turn[]; next?: string; now: number };

export type CurrentActivity = { turns: Turn[]; usage: Record<string, Usage[]> };

/** Reads and opens the records of some agents' turns. */
export class ActivityClient {
  readonly #query: { agent: string[] };

  constructor(
    readonly api: ApiClient,
    readonly identities: Identity[],
  ) {
    this.#query = { agent: identities.map(({ name }) => name) };
  }

  async page(query: { before?: string; changedSince?: number; limit?: number } = {}): Promise<TurnPage> {
    const page = await this.api(activityApi.list, { query: { ...this.#query, ...query } });
    return { ...page, turns: page.turns.flatMap(this.#open) };
  }

  async current(): Promise<CurrentActivity> {
    const { turns, usage } = await this.api(activityApi.current, { query: this.#query });
    const usageOf = (identity: Identity) =>
      usage.flatMap(
        ({ agent, sealed }) => (agent === identity.name && unsealValue<Usage>(identity, sealed)) || [],
      );
    return {
      turns: turns.flatMap(this.#open).sort((a, b) => a.startedAt - b.startedAt),
      usage: Object.fromEntries(this.identities.map((identity) => [identity.name, usageOf(identity)])),
    };
  }

  async bySubject(subjects: string[], { withDetail = false } = {}): Promise<Turn[]> {
    // A peer chooses the `parent` that it sends, so a subject may be any text.
    const wanted = subjects.filter((subject) => /^[\w-]{1,64}$/.test(subject));
    const turns: StoredTurn[] = [];
    while (wanted.length > 0) {
      const body = { subjects: wanted.splice(0, MAX_SUBJECTS), withDetail };
      turns.push(...(await this.api(activityApi.bySubject, { query: this.#query, body })).turns);
    }
    return turns.flatMap(this.#open);
  }

  async find(id: string): Promise<Turn | undefined> {
    return (await this.bySubject([subjectOf(id)])).find((turn) => turn.id === id);
  }

  /** The console could swap two records, so the sealed id must be the one that it gives. */
  readonly #open = (stored: StoredTurn): Turn[] => {
    const identity = this.identities.find(({ name }) => name === stored.agent);
    const summary = identity && unsealValue<TurnSummary>(identity, stored.summary);
    if (!identity || summary?.id !== stored.id || summary.agent !== stored.agent) return [];
    const detail = stored.detail && unsealValue<TurnDetail & { id: string }>(identity, stored.detail);
    const turn = { ...summary, detail: detail?.id === stored.id ? detail : undefined };
    const { silentSince } = stored;
    // A queued message is taken up by the next runner, but a queued retry is lost with its own.
    const isStillDue = turn.state === "queued" && splitTurnId(turn.id).number === 1;
    return [silentSince && !isStillDue ? markInterrupted(turn, silentSince) : turn];
  };
}

function findObstacle(turn: Turn, action: Decision["action"]): string | undefined {
  if (action === "stop") return isOpenState(turn.state) ? undefined : "has ended already";
  if (action === "retry") return mayRunAgain(turn) ? undefined : "cannot be run again";
  return turn.approval ? undefined : "is not waiting for approval";
}

/** Sends a decision about `turn` as the owner last saw it, so an approval covers only the action that was shown. */
export async function sendDecision(
  api: ApiClient,
  agent: Agent,
  turn: Turn,
  action: Decision["action"],
): Promise<void> {
  const obstacle = findObstacle(turn, action);
  if (obstacle) throw new TurnStateError(`This turn ${obstacle}. Its state is ${turn.state}.`);
  if (action === "stop" && turn.source === "task") {
    await api(tasksApi.act, { id: subjectOf(turn.id), body: { action: "cancel" } });
    return;
  }
  const approval = turn.approval && action !== "stop" ? digestOf(turn.approval) : undefined;
  const sealed = await sealDecision(agent, { action, turn: turn.id, approval, at: Date.now() });
  await api(activityApi.decide, { name: turn.agent, body: { id: uuid(), sealed } });
}
