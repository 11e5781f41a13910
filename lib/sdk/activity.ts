import { MAX_TURNS_PER_PAGE } from "@/lib/api/activity";
import { sessionClient } from "@/lib/api/console-session";
import { ActivityClient, sendDecision, TurnStateError } from "@/lib/client/activity/activity-client";
import type { Decision } from "@/lib/client/activity/decision";
import { isOpenState, type Turn } from "@/lib/client/activity/turn";
import type { NetworkConnection } from "@/lib/client/chain/connection";
import { ConsoleEvents } from "@/lib/client/events/console-events";
import { setToolAllowed } from "@/lib/client/settings/allowed-tools";
import { startPolling } from "@/lib/client/sync/poll";
import { InvalidInputError } from "@/lib/protocol/errors";
import type { AgentClient } from "./agent-client";
import type { ActivityRecord } from "./types";

/** Writes may commit out of order, so each read of changes goes back this far. */
const OVERLAP_MS = 5000;
const POLL_MS = 3000;
const SHOWN_APPROVALS = "shown approvals";

export function toActivityRecord(turn: Turn): ActivityRecord {
  const { id, agent, source, from, biome, parent, state, startedAt, endedAt, model, tokens, anima, error } =
    turn;
  const approval = turn.approval && {
    title: turn.approval.title,
    text: turn.approval.text,
    tool: turn.approval.tool,
  };
  return {
    id,
    agent,
    source,
    from,
    biome,
    parent,
    state,
    startedAt,
    endedAt,
    model,
    tokens,
    anima,
    error,
    approval,
  };
}

/** One agent's turns, for the SDK and the `activity` command. */
export class AgentActivity {
  #checked: Promise<unknown> | undefined;
  readonly #reader: ActivityClient;
  readonly #openEvents: () => ConsoleEvents;

  constructor(readonly client: AgentClient<NetworkConnection>) {
    const { connection, agent } = client;
    if (!connection.session)
      throw new InvalidInputError(
        "INVALID_CONFIG",
        "Activity is kept by a console, and this client has none.",
      );
    this.#reader = new ActivityClient(sessionClient(connection.session, agent.signer), [agent.identity]);
    this.#openEvents = () => new ConsoleEvents(connection, "viewer");
  }

  /** The newest `limit` turns, oldest first. `now` is the console's time before it read them. */
  async list({ limit = Infinity, changedSince }: { limit?: number; changedSince?: number } = {}) {
    await this.#signIn();
    const read = (before: string | undefined, wanted: number) =>
      this.#reader.page({ before, changedSince, limit: Math.min(wanted, MAX_TURNS_PER_PAGE) });
    const { turns, now, ...first } = await read(undefined, limit);
    for (let { next } = first; next && turns.length < limit; ) {
      const page = await read(next, limit - turns.length);
      turns.push(...page.turns);
      next = page.next;
    }
    await this.#noteShown(turns);
    return { turns: turns.reverse(), now };
  }

  /** Calls `onTurn` for the listed turns, and then whenever one is new or changes its state. Returns a function that stops. */
  async follow(
    onTurn: (turn: Turn) => void,
    { limit, onError }: { limit?: number; onError(error: unknown): void },
  ): Promise<() => Promise<void>> {
    let shown = new Map<string, string>();
    let hasOpen = false;
    function show(turns: Turn[]): void {
      const before = shown;
      shown = new Map();
      for (const turn of turns) {
        const key = `${turn.state} ${turn.approval?.id}`;
        if ((shown.get(turn.id) ?? before.get(turn.id)) !== key) onTurn(turn);
        shown.set(turn.id, key);
      }
      hasOpen = turns.some(({ state }) => isOpenState(state));
    }
    let { turns, now } = await this.list({ limit });
    show(turns);
    const events = this.#openEvents();
    const { name } = this.client.agent.identity;
    events.follow([name]);
    const round = async () => {
      const changed = await this.list({ changedSince: now - OVERLAP_MS });
      // An interrupted turn is not written again, so the open ones are read too.
      const open = (await this.#reader.current()).turns.filter(
        ({ id }) => !changed.turns.some((each) => each.id === id),
      );
      show([...open, ...changed.turns]);
      now = changed.now;
    };
    const polling = startPolling(round, {
      everyMs: POLL_MS,
      wakeOn: events.wakeOn(["turns"], name),
      canWait: () => events.covers(name) && !hasOpen,
      onError,
    });
    return () => polling.stop().finally(() => events.stop());
  }

  /** With `always`, an approval also allows that tool from now on. Returns the turn as it was decided on. */
  async decide(id: string, action: Decision["action"], { always = false } = {}): Promise<Turn> {
    const { agent, settings, store } = this.client;
    if (always && action !== "approve")
      throw new InvalidInputError("INVALID_ARGUMENT", '"always" goes only with "approve".');
    await this.#signIn();
    const turn = await this.#reader.find(id.trim().toLowerCase());
    if (!turn)
      throw new InvalidInputError(
        "INVALID_ARGUMENT",
        `${agent.identity.name} has no turn with the id "${id}".`,
      );
    const shown = await store.get<string>(SHOWN_APPROVALS, turn.id);
    await this.#noteShown([turn]);
    if (action === "approve" && turn.approval && shown && shown !== turn.approval.id)
      throw new TurnStateError(
        `The turn now waits for another action, so nothing was approved. To approve this one, ask again. ${turn.approval.title}: ${turn.approval.text}`,
      );
    const tool = always ? turn.approval?.tool : undefined;
    if (always && turn.approval && !tool)
      throw new InvalidInputError(
        "INVALID_ARGUMENT",
        "This action names no tool, so it can only be approved once.",
      );
    if (tool) await settings?.change(setToolAllowed(tool, true)).then(() => settings.save());
    await sendDecision(this.#reader.api, agent, turn, action);
    return turn;
  }

  /** A turn's id does not say which of its actions is meant, so this device remembers the one that it last showed. */
  async #noteShown(turns: Turn[]): Promise<void> {
    for (const { id, approval } of turns)
      if (approval) await this.client.store.put(SHOWN_APPROVALS, id, approval.id);
  }

  /** The list leaves out agents that the session does not manage, so a stale key must be refused here. */
  async #signIn(): Promise<void> {
    this.#checked ??= this.client.readSettings();
    await this.#checked;
  }
}
