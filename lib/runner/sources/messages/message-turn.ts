import { RUNNER_STOPPED_REASON } from "@/lib/a2a/task/events";
import type { MessageStepOutcome } from "@/lib/api/runners";
import type { InboxMessage } from "@/lib/client/sync/items";
import { LIMITS } from "@/lib/protocol/limits";
import { failedTurn, type TurnRequest } from "../../backend";
import type { OwnershipScope } from "../../consent/scopes";
import { DISK_FULL_REASON } from "../../scheduler";
import type { SourceContext } from "../../source";
import { type MessageProgress, messageIdOf, toMessageRef } from "./progress";
import type { ReplyOutcome, ReplySender } from "./reply-sender";
import { checkNoFiles, outputAsText } from "./reply-text";

const DRAFT_EVERY_MS = 500;

export const INTERRUPTED_RESULT = failedTurn(RUNNER_STOPPED_REASON);
const TAKEN_OVER = failedTurn(`${RUNNER_STOPPED_REASON} If it comes back with an answer, that will follow.`);
const MAY_HAVE_RUN = failedTurn(
  "The console was restored from a backup, and this message may have been acted on since. It is not run, so that it cannot run twice. Send it again if it is still wanted.",
);

type Dependencies = SourceContext & {
  progress: MessageProgress;
  replies: ReplySender;
  /** Whether to keep waiting for the instance that began this message's turn. */
  waitsFor(instance: string): boolean;
};

/** The turn for one sealed message, from claiming it at the console to sending the reply. */
export class MessageTurn {
  readonly #id: string;
  #claim: MessageStepOutcome | undefined;

  constructor(
    readonly deps: Dependencies,
    readonly message: InboxMessage,
    readonly scope: OwnershipScope,
  ) {
    this.#id = messageIdOf(message);
  }

  /** Runs the back end and sends its reply, unless the console says that another runner has the message. */
  async run(request: TurnRequest): Promise<void> {
    let written = "";
    let saving: NodeJS.Timeout | undefined;
    const save = () => {
      clearTimeout(saving);
      saving = undefined;
      this.#draft(written);
    };
    const finish = await this.deps.scheduler.run(request, {
      maxBytes: LIMITS.textBytes,
      checkOutput: checkNoFiles,
      // Claim only once a slot is free, so that another runner can take the messages that are queued here.
      begin: async (abort) => {
        if (!(await this.#tryClaim())) return false;
        if (!this.#begin()) abort(DISK_FULL_REASON);
        return true;
      },
      send(output) {
        const text = outputAsText(output);
        written += text;
        if (text) saving ??= setTimeout(save, DRAFT_EVERY_MS);
      },
    });
    if (!finish) return this.#endWithoutRunning();
    save();
    await this.#end(finish);
  }

  async sendNotice(notice: string): Promise<void> {
    if (!(await this.#tryClaim())) return this.#endWithoutRunning();
    this.#begin();
    await this.#end({ notice });
  }

  async #tryClaim(): Promise<boolean> {
    const { presence } = this.deps;
    const { time } = this.message.pointer;
    const message = toMessageRef(this.#id, time);
    this.#claim = await presence.postMessageStep({ step: "claim", instance: presence.instance, message });
    const { outcome, restoredAt = 0 } = this.#claim;
    // A block's time is in whole seconds, so one in the second of the restore counts as after it.
    const sentBy = 1000 * (time + 1);
    return outcome === "granted" && !(sentBy <= restoredAt && presence.mayLackRecordOf(1000 * time));
  }

  async #endWithoutRunning(): Promise<void> {
    const { progress, replies, waitsFor } = this.deps;
    const { outcome = "standby", reply, begunBy } = this.#claim ?? {};
    if (outcome === "standby" || (begunBy && waitsFor(begunBy))) return;
    if (outcome === "taken") return progress.settle(this.message);
    this.#begin();
    if (!reply) return this.#end(outcome === "granted" ? MAY_HAVE_RUN : TAKEN_OVER);
    replies.finish(this.#id, INTERRUPTED_RESULT);
    replies.adopt(this.#id, reply);
    await replies.send(this.#id);
  }

  #draft(text: string): void {
    this.deps.replies.draft(this.#id, this.message, this.scope.relationship.id, text);
  }

  /** Returns false if the journal could not be written. */
  #begin(): boolean {
    this.#draft("");
    return this.deps.progress.begin(this.#id);
  }

  async #end(ending: ReplyOutcome): Promise<void> {
    const { progress, replies } = this.deps;
    if ("state" in ending && ["failed", "rejected"].includes(ending.state)) progress.exclude(this.#id);
    if (replies.finish(this.#id, ending) === "empty") progress.settle(this.message);
    await replies.send(this.#id);
  }
}
