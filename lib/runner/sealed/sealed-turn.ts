import type { StepOutcome } from "@/lib/a2a/model/runners";
import type { Message } from "@/lib/client/sync/items";
import { LIMITS } from "@/lib/protocol/limits";
import type { Finish, Request } from "../backend";
import type { Presence } from "../presence";
import { DISK_FULL, type Turns } from "../turns";
import { idOf, type Progress, refOf } from "./progress";
import type { Replies } from "./replies";
import { refuseFiles, textOf } from "./reply-text";
import type { Scope } from "./scopes";

const DRAFT_EVERY_MS = 500;

export const INTERRUPTED: Finish = {
  state: "failed",
  reason: "The runner stopped in the middle of this turn.",
};

const TAKEN_OVER: Finish = {
  state: "failed",
  reason: `${INTERRUPTED.reason} If it comes back with an answer, that will follow.`,
};

const MAY_HAVE_RUN: Finish = {
  state: "failed",
  reason:
    "The console was restored from a backup, and this message may have been acted on since. It is not run, so that it cannot run twice. Send it again if it is still wanted.",
};

type Parts = {
  turns: Turns;
  presence: Presence;
  progress: Progress;
  replies: Replies;
  /** Whether to keep waiting for the instance that began this message's turn. */
  waitsFor(instance: string): boolean;
};

/** The turn for one sealed message, from claiming it at the console to sending the reply. */
export class SealedTurn {
  readonly #id: string;
  #claim: StepOutcome | undefined;

  constructor(
    readonly parts: Parts,
    readonly message: Message,
    readonly scope: Scope,
  ) {
    this.#id = idOf(message);
  }

  /** Runs the back end and sends its reply, unless the console says that another runner has the message. */
  async run(request: Request): Promise<void> {
    let written = "";
    let saving: NodeJS.Timeout | undefined;
    const save = () => {
      clearTimeout(saving);
      saving = undefined;
      this.#draft(written);
    };
    const finish = await this.parts.turns.run(request, {
      room: LIMITS.textBytes,
      refuses: refuseFiles,
      // Claim only once a slot is free, so that another runner can take the messages that are queued here.
      begin: async (abort) => {
        if (!(await this.#mayRun())) return false;
        if (!this.#begin()) abort(DISK_FULL);
        return true;
      },
      send(output) {
        const text = textOf(output);
        written += text;
        if (text) saving ??= setTimeout(save, DRAFT_EVERY_MS);
      },
    });
    if (!finish) return this.#endUnrun();
    save();
    await this.#end(finish);
  }

  async say(text: string): Promise<void> {
    if (!(await this.#mayRun())) return this.#endUnrun();
    this.#begin();
    await this.#end({ state: "completed", text });
  }

  async #mayRun(): Promise<boolean> {
    const { presence } = this.parts;
    const { time } = this.message.pointer;
    this.#claim = await presence.step({
      step: "claim",
      instance: presence.instance,
      message: refOf(this.#id, time),
    });
    const { outcome, restoredAt = 0 } = this.#claim;
    // A block's time is in whole seconds, so one in the second of the restore counts as after it.
    const sentBy = 1000 * (time + 1);
    return outcome === "granted" && !(sentBy <= restoredAt && presence.mayLackRecordOf(1000 * time));
  }

  async #endUnrun(): Promise<void> {
    const { progress, replies, waitsFor } = this.parts;
    const { outcome = "standby", reply, begunBy } = this.#claim ?? {};
    if (outcome === "standby" || (begunBy && waitsFor(begunBy))) return;
    if (outcome === "taken") return progress.settle(this.message);
    this.#begin();
    if (!reply) return this.#end(outcome === "granted" ? MAY_HAVE_RUN : TAKEN_OVER);
    replies.finish(this.#id, INTERRUPTED);
    replies.adopt(this.#id, reply);
    await replies.send(this.#id);
  }

  #draft(text: string): void {
    this.parts.replies.draft(this.#id, this.message, this.scope.relationship.id, text);
  }

  /** Returns false if the journal could not be written. */
  #begin(): boolean {
    this.#draft("");
    return this.parts.progress.begin(this.#id);
  }

  async #end(finish: Finish): Promise<void> {
    const { progress, replies } = this.parts;
    if (finish.state === "failed" || finish.state === "rejected") progress.exclude(this.#id);
    if (replies.finish(this.#id, finish) === "empty") progress.settle(this.message);
    await replies.send(this.#id);
  }
}
