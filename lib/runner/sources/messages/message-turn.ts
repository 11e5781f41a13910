import { RUNNER_STOPPED_REASON } from "@/lib/a2a/task/events";
import type { MessageStepOutcome } from "@/lib/api/runners";
import { splitTurnId } from "@/lib/client/activity/turn";
import { type SealedFiles, sealFiles } from "@/lib/client/files/sealed-files";
import { getRoundStatus } from "@/lib/client/requests/round-status";
import { isAbandoned, threadOf } from "@/lib/client/requests/track-requests";
import type { InboxMessage } from "@/lib/client/sync/items";
import { LIMITS } from "@/lib/protocol/limits";
import type { TurnRecord } from "../../activity/turn-record";
import { failedTurn, REQUEST_CANCELLED_REASON, type TurnRequest } from "../../backend";
import type { OwnershipScope } from "../../consent/scopes";
import { DISK_FULL_REASON } from "../../scheduler";
import type { SourceContext } from "../../source";
import { LOOP_REASON } from "./loop-guard";
import { attemptIdOf, type MessageProgress, toMessageRef } from "./progress";
import type { Gathered } from "./prompts";
import type { ReplyOutcome, ReplySender } from "./reply-sender";
import { type AnswerFields, outputAsText } from "./reply-text";
import { type ConversationState, type TurnDuty, triage } from "./triage";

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
  /** The message's conversation as of the last sync, and the time in Unix seconds. */
  read(): { conversation: ConversationState; now: number };
};

type Subject = {
  message: InboxMessage;
  record: TurnRecord;
  scope: OwnershipScope;
  duty: TurnDuty;
  gathered?: Gathered;
};

/** The turn for one sealed message, from claiming it at the console to sending the reply. */
export class MessageTurn {
  readonly #id: string;
  readonly #isRetry: boolean;
  readonly message: InboxMessage;
  #claim: MessageStepOutcome | undefined;
  #abort: ((reason: string) => void) | undefined;
  #wasAbandoned = false;
  #attached: SealedFiles = { files: [], chunks: [] };

  constructor(
    readonly deps: Dependencies,
    readonly subject: Subject,
  ) {
    this.message = subject.message;
    const { number } = splitTurnId(subject.record.summary.id);
    this.#isRetry = number > 1;
    this.#id = attemptIdOf(this.message, number);
  }

  /** Ends the running turn if whoever asked has given up. */
  stopIfAbandoned(): void {
    if (!this.subject.duty.request || !this.#abort || this.#isRetry) return;
    const request = this.deps.read().conversation.requests.get(this.message.pointer.root);
    if (!request || !isAbandoned(request)) return;
    this.#wasAbandoned = true;
    this.#abort(REQUEST_CANCELLED_REASON);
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
      record: this.subject.record,
      maxBytes: LIMITS.textBytes,
      attachesArtifacts: true,
      attach: async (file, signal) => {
        const { files, chunks } = await sealFiles(this.deps.journal.chunks, [file], { signal });
        this.#attached = {
          files: [...this.#attached.files, ...files],
          chunks: [...this.#attached.chunks, ...chunks],
        };
      },
      // Claim only once a slot is free, so that another runner can take the messages that are queued here.
      begin: async (abort) => {
        if (!this.#isStillDue() || !(await this.#tryClaim())) return false;
        this.#abort = abort;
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
    // Nobody waits for the failure of a cancelled turn, but a round always ends with its lead's word.
    const isMoot = this.#wasAbandoned && finish.state === "failed" && this.subject.duty.type !== "lead";
    if (isMoot) this.deps.progress.exclude(this.#id);
    await this.#end(isMoot ? { notice: "" } : finish);
  }

  async sendWithoutRunning(ending: ReplyOutcome): Promise<void> {
    if (!(await this.#tryClaim())) return this.#endWithoutRunning();
    this.#begin();
    await this.#end(ending);
  }

  /** A request may expire, or be cancelled, while its turn waits for a slot. */
  #isStillDue(): boolean {
    if (!this.subject.duty.request || this.#isRetry) return true;
    const { conversation, now } = this.deps.read();
    const duty = triage(this.message, conversation, now);
    return duty.type === "answer" || (duty.type === "lead" && duty.status.phase === "leading");
  }

  async #tryClaim(): Promise<boolean> {
    const { presence } = this.deps;
    // A retry is asked for now, however old its message is.
    const time = this.#isRetry ? Math.floor(Date.now() / 1000) : this.message.pointer.time;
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
    if (this.#isRetry) return;
    if (outcome === "taken") return progress.settle(this.message);
    this.#begin();
    if (reply) this.subject.record.end("skipped", "Another runner has answered it.");
    if (!reply) return this.#end(outcome === "granted" ? MAY_HAVE_RUN : TAKEN_OVER);
    replies.finish(this.#id, INTERRUPTED_RESULT);
    replies.adopt(this.#id, reply);
    await replies.send(this.#id);
  }

  #draft(text: string): void {
    const {
      scope,
      duty: { request },
    } = this.subject;
    this.deps.replies.draft(this.#id, this.message, {
      text,
      relationship: scope.relationship.id,
      thread: request ? threadOf(request) : this.message.envelope.thread,
      answer: request && { requestId: request.body.requestId, ...this.#attendance() },
      attached: this.#attached,
      inRound: request?.round !== undefined,
    });
  }

  /** Whom a lead has heard from: the answers that it was given, or those that it has asked for since. */
  #attendance(): Pick<AnswerFields, "answered" | "absent"> | undefined {
    const { duty, gathered } = this.subject;
    if (gathered)
      return {
        answered: gathered.answers.map(({ message }) => message.envelope.from),
        absent: gathered.absent,
      };
    if (duty.type !== "lead") return undefined;
    const { conversation, now } = this.deps.read();
    const request = conversation.requests.get(this.message.pointer.root);
    const { answered, absent } =
      request && conversation.biome ? getRoundStatus(request, conversation.biome, now) : duty.status;
    return { answered, absent };
  }

  /** Returns false if the journal could not be written. */
  #begin(): boolean {
    this.#draft("");
    if (this.#isRetry) this.deps.progress.settle(this.message);
    return this.deps.progress.begin(this.#id);
  }

  async #end(ending: ReplyOutcome): Promise<void> {
    const { progress, replies } = this.deps;
    if ("state" in ending) this.subject.record.finish(ending);
    else this.subject.record.end("skipped", LOOP_REASON);
    if ("state" in ending && ["failed", "rejected"].includes(ending.state)) progress.exclude(this.#id);
    if (replies.finish(this.#id, ending) === "empty") progress.settle(this.message);
    await replies.send(this.#id);
  }
}
