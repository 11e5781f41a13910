import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { parseLeaveNotice } from "@/lib/client/conversations/leave-notice";
import { bodyOf } from "@/lib/client/requests/body";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BlobStore } from "@/lib/network/network";
import { comparePositions } from "@/lib/network/rpc/logs";
import { LOOP_LIMIT_NOTICE, parseTurnResult, STOPPED_REASON } from "@/lib/protocol/reply-status";
import { MAX_DELEGATION_DEPTH } from "@/lib/protocol/request";
import { failedTurn, ROUND_CANCELLED_REASON, type TurnRequest } from "../../backend";
import { decideAdmission } from "../../consent/admission";
import type { AdmissionRules } from "../../consent/rules";
import type { OwnershipScope } from "../../consent/scopes";
import { TOO_DEEP } from "../../tools/delegator";
import { LOOP_REASON, type LoopLimits, loopGuard } from "./loop-guard";
import type { Gathered } from "./prompts";
import type { ReplyOutcome } from "./reply-sender";
import { answeredAmong, type ConversationState, isMentioned, type TurnDuty } from "./triage";
import { buildTurnHistory, recentInThread, toTurnRequest } from "./turn-request";

/** `later` leaves the message to the next poll, and `skip` settles it with no reply. */
export type TurnPlan =
  | { action: "later" }
  | { action: "skip"; reason: string }
  | ({ scope: OwnershipScope; gathered?: Gathered } & (
      | { action: "run"; request: TurnRequest }
      | { action: "refuse"; ending: ReplyOutcome }
    ));

type PlanningContext = {
  conversation: ConversationState;
  rules: AdmissionRules;
  loopLimits: LoopLimits;
  blobs: BlobStore;
  /** The owner has asked for this turn, or has stopped it. */
  override?: "run" | "stop";
  readScopes(messages: InboxMessage[]): Promise<(message: InboxMessage) => OwnershipScope | undefined>;
  isExcluded(message: InboxMessage): boolean;
  isRunnersReply(reply: InboxMessage, question: InboxMessage): Promise<boolean>;
};

/** Decides, just before a message's turn, whether the program runs and with what. */
export async function planTurn(
  message: InboxMessage,
  duty: TurnDuty,
  context: PlanningContext,
): Promise<TurnPlan> {
  const { conversation, rules, readScopes, override } = context;
  const earlier = conversation.messages.filter(
    (each) =>
      each.id !== message.id &&
      (isOwnMessage(each) || comparePositions(each.pointer, message.pointer) < 0) &&
      rules.consentOf(each.envelope.from) !== "blocked" &&
      !parseLeaveNotice(each),
  );
  const recent = recentInThread(message, earlier, conversation);
  const answers = duty.type === "lead" ? [...(duty.request.round?.answers.values() ?? [])] : [];
  const scopeOf = await readScopes([message, ...recent, ...answers.map((answer) => answer.message)]);
  const admit = (each: InboxMessage) => decideAdmission(each, rules, scopeOf(each));
  const admission = admit(message);
  const isForced = override === "run";
  if (admission.verdict !== "answer" || (!isForced && answeredAmong(earlier)(message)))
    return { action: "later" };
  if (override === "stop")
    return { action: "refuse", scope: admission.scope, ending: failedTurn(STOPPED_REASON) };
  if (answers.some((answer) => admit(answer.message).verdict === "unknown")) return { action: "later" };
  if (duty.type === "reply" && !isForced && (await isReplyToPerson(message, earlier, context)))
    return { action: "skip", reason: "It replies to a message that the runner did not write." };

  const { scope } = admission;
  // A request has one answer, which starts no turn, so only plain messages can loop.
  const isPlain = (each: InboxMessage) => !bodyOf(conversation.byMessage.get(each)?.message ?? each);
  const decision =
    isPlain(message) && !isForced
      ? loopGuard(message, earlier.filter(isPlain), context.loopLimits)
      : "answer";
  if (decision === "ignore") return { action: "skip", reason: LOOP_REASON };
  if (decision === "stop") return { action: "refuse", scope, ending: { notice: LOOP_LIMIT_NOTICE } };

  const gathered =
    duty.type === "lead" ? gather(duty, (each) => admit(each).verdict === "answer") : undefined;
  const refusal = findRefusal(duty, gathered);
  if (refusal) return { action: "refuse", scope, gathered, ending: failedTurn(refusal) };
  const history = buildTurnHistory(scope, recent, { ...context, scopeOf });
  const request = toTurnRequest(message, {
    scope,
    conversation,
    history,
    gathered,
    earlier,
    blobs: context.blobs,
  });
  return { action: "run", scope, gathered, request };
}

/** A direct reply to a message that no runner wrote is for the person or the program that did. */
async function isReplyToPerson(
  message: InboxMessage,
  earlier: InboxMessage[],
  context: PlanningContext,
): Promise<boolean> {
  if (message.biome || !message.envelope.replyTo || isMentioned(message)) return false;
  const parentOf = (child?: InboxMessage) =>
    earlier.find(({ pointer }) => pointer.root === child?.envelope.replyTo);
  const target = parentOf(message);
  const question = parentOf(target);
  return !(target && question && isOwnMessage(target) && (await context.isRunnersReply(target, question)));
}

/** The answers that a `quorum` round's lead gets. A member that the lead has blocked counts as absent. */
function gather(
  { request, status }: TurnDuty & { type: "lead" },
  isAdmitted: (answer: InboxMessage) => boolean,
): Gathered | undefined {
  const { round } = request;
  if (round?.team.mode !== "quorum") return undefined;
  const answers = status.answered
    .flatMap((name) => round.answers.get(name) ?? [])
    .filter(({ message }) => isAdmitted(message));
  const heard = new Set(answers.map(({ message }) => message.envelope.from));
  return { answers, absent: round.respondents.filter((name) => !heard.has(name)) };
}

function findRefusal(duty: TurnDuty, gathered: Gathered | undefined): string | undefined {
  if ((duty.request?.body.depth ?? 0) > MAX_DELEGATION_DEPTH) return TOO_DEEP;
  if (duty.type !== "lead") return undefined;
  const { phase, members } = duty.status;
  if (phase === "cancelled") return ROUND_CANCELLED_REASON;
  if (phase === "expired") return "The question's deadline passed before the lead could begin.";
  if (!gathered || gathered.answers.length > 0) return undefined;
  if (gathered.absent.length === 0) return "The team has no member to ask, besides its lead and the asker.";
  // Why a member failed is part of the feed, which an outside caller may not read.
  const reasons = (duty.request.body.reach ? [] : members).flatMap(({ name, state, answer }) =>
    state === "failed" && answer
      ? `${name} failed: ${parseTurnResult(answer.markdown).reason ?? answer.markdown}`
      : [],
  );
  return ["No member answered.", ...reasons, `Absent: ${gathered.absent.join(", ")}.`].join(" ");
}
