import { randomUUID } from "node:crypto";
import { type Decision, digestOf } from "@/lib/client/activity/decision";
import type { Approval } from "@/lib/client/activity/turn";
import { listAllowedTools } from "@/lib/client/settings/allowed-tools";
import type { Settings } from "@/lib/client/settings/settings";
import { KeyedQueue } from "@/lib/client/store/keyed-queue";
import type { ApprovalRequest } from "../backend";
import type { TurnRecord } from "./turn-record";

const APPROVAL_TIMEOUT_MS = 3_600_000;
/** An action is shown whole or refused, because the owner must see exactly what would run. */
const MAX_ACTION_BYTES = 200_000;

const EXPIRED = "Nobody answered within an hour, so it was refused.";

type Verdict = "Approved." | "Denied." | "It was withdrawn." | typeof EXPIRED;

type Waiting = { approval: Approval; resolve(verdict: Verdict): void };

/** Pauses turns until their owner decides. It keeps nothing on disk, so no approval outlives its process. */
export class Approvals {
  readonly #waiting = new Map<string, Waiting>();
  /** The owner sees one action of a turn at a time. */
  readonly #queue = new KeyedQueue();

  constructor(
    readonly readSettings: () => Promise<Settings>,
    readonly timeoutMs = APPROVAL_TIMEOUT_MS,
  ) {}

  /** `pause` wraps the wait, and is not called if the tool is allowed already. */
  request(
    record: TurnRecord,
    action: ApprovalRequest,
    { signal, pause }: { signal: AbortSignal; pause<T>(wait: () => Promise<T>): Promise<T> },
  ): Promise<boolean> {
    return this.#queue.run(record.summary.id, async () => {
      if (await this.#isAllowed(action)) return !signal.aborted;
      const span = record.startSpan({ kind: "approval", name: action.title, input: action.text });
      if (Buffer.byteLength(JSON.stringify(action)) > MAX_ACTION_BYTES) {
        span.end("failed", "The action is too long to show in full, so it was refused.");
        return false;
      }
      const verdict = await pause(async () => {
        const given = await this.#wait(record, action, signal);
        span.end(given === "Approved." ? "completed" : "canceled", given);
        return given;
      });
      return verdict === "Approved." && !signal.aborted;
    });
  }

  /** Returns whether the decision was about an action that is waiting here. */
  decide({ action, turn, approval }: Decision): boolean {
    const waiting = this.#waiting.get(turn);
    if (!waiting || digestOf(waiting.approval) !== approval) return false;
    // A timer does not run while the machine sleeps, so the clock is checked too.
    if (Date.now() > waiting.approval.expiresAt) waiting.resolve(EXPIRED);
    else waiting.resolve(action === "approve" ? "Approved." : "Denied.");
    return true;
  }

  /** If the settings cannot be read, the owner is asked. */
  async #isAllowed({ tool }: ApprovalRequest): Promise<boolean> {
    const settings = tool ? await this.readSettings().catch(() => undefined) : undefined;
    return settings !== undefined && listAllowedTools(settings).includes(tool ?? "");
  }

  async #wait(record: TurnRecord, action: ApprovalRequest, signal: AbortSignal): Promise<Verdict> {
    if (signal.aborted) return "It was withdrawn.";
    const { id } = record.summary;
    const approval = { ...action, id: randomUUID(), expiresAt: Date.now() + this.timeoutMs };
    const done = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const verdict = await new Promise<Verdict>((resolve) => {
      this.#waiting.set(id, { approval, resolve });
      timer = setTimeout(resolve, this.timeoutMs, EXPIRED);
      signal.addEventListener("abort", () => resolve("It was withdrawn."), { signal: done.signal });
      record.update({ state: "needs-approval", approval });
    });
    clearTimeout(timer);
    done.abort();
    this.#waiting.delete(id);
    record.update({ state: "working", approval: undefined });
    return verdict;
  }
}
