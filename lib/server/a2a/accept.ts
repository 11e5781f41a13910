import { Message, type SendMessageRequest, type TaskPushNotificationConfig } from "@a2a-js/sdk";
import { RequestMalformedError, TaskNotFoundError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { filterParts, flagParts } from "@/lib/a2a/guards/inbound";
import { isSettled } from "@/lib/a2a/model/events";
import type { Message as StoredMessage } from "@/lib/a2a/model/message";
import { MAX_UNFINISHED_BYTES } from "../tasks/storage-quota";
import { type MessageEvent, type Refusal, submit } from "../tasks/submit";
import type { Task } from "../tasks/task";
import { setWebhook, type Webhook } from "../tasks/webhooks";
import { overLimit } from "./caller-limits";
import { type Admitted, auditNote, ownerOf } from "./visit";

export const taskNotFound = (): Error =>
  new TaskNotFoundError("There is no such task, or it is another caller's.");

function errorFor(refusal: Refusal, { endpoint, call }: Admitted): Error {
  const { turnsPerContext } = endpoint.settings;
  switch (refusal) {
    case "too much unfinished":
      return overLimit(
        `Your unfinished tasks have reached the limit of ${MAX_UNFINISHED_BYTES / 2 ** 20} MiB. Wait for some to end, or cancel some.`,
        30,
      );
    case "too much stored":
      return overLimit(
        `Your tasks have reached the limit of ${call.settings.A2A_CALLER_MB} MB for one caller. There will be room as old ones are deleted, or if the operator raises A2A_CALLER_MB.`,
        3600,
      );
    case "unknown task":
      return taskNotFound();
    case "unknown context":
      return new TaskNotFoundError("There is no such context, or it is another caller's.");
    case "wrong context":
      return new RequestMalformedError("The message's contextId does not match the task's contextId.");
    case "ended":
      return new UnsupportedOperationError(
        "The task has ended. Send the message without a taskId to start another.",
      );
    case "too many turns":
      return new UnsupportedOperationError(
        `This conversation has reached its limit of ${turnsPerContext} messages. Start a new one.`,
      );
  }
}

/** A webhook without an id becomes the task's single default webhook, as in A2A 0.3. */
export function webhookOf(
  { call }: Admitted,
  taskId: string,
  { id, url, token, authentication }: TaskPushNotificationConfig,
): Webhook {
  return { id: id || taskId, url, token, authentication, allowPrivate: call.caller.local };
}

function inspected({ endpoint, guest }: Admitted, message: StoredMessage): MessageEvent {
  const { inbound } = endpoint.settings;
  const filters = inbound === "filter" && !guest.trusted;
  const findings = filters
    ? filterParts(message.parts).findings
    : inbound === "off"
      ? []
      : flagParts(message.parts);
  return {
    type: "message",
    message,
    ...(findings.length > 0 && { findings, filtered: findings.some(({ kept }) => !kept) }),
  };
}

/** Stores a caller's message, webhook and audit entry in one transaction, before it is acknowledged. */
export async function accept(
  visit: Admitted,
  request: SendMessageRequest,
  { waits }: { waits: boolean },
): Promise<{ task: Task; event?: MessageEvent }> {
  const { call, endpoint, dialect } = visit;
  const sent =
    request.message &&
    (Message.toJSON(request.message) as StoredMessage & {
      taskId?: string;
      contextId?: string;
      role: string;
    });
  if (!sent) throw new RequestMalformedError("The request has no message.");
  const { taskId, contextId, role: _, ...message } = sent;
  const event = inspected(visit, message);
  const webhook = request.configuration?.taskPushNotificationConfig;

  const outcome = await call.host.log.write(async (batch) => {
    const submitted = await submit(batch, {
      ...ownerOf(visit),
      dialect,
      taskId,
      contextId,
      event,
      waits,
      mayResume: visit.hermesAgent,
      maxBytes: 1e6 * call.settings.A2A_CALLER_MB,
      trusted: visit.guest.trusted,
      rules: endpoint.settings,
    });
    if ("refused" in submitted) return submitted;
    const { task, is } = submitted;
    if (webhook)
      await setWebhook(batch, task, webhookOf(visit, task.id, webhook), { secret: call.secret, dialect });
    const rules = [...new Set(event.findings?.map(({ rule }) => rule))];
    const detail = [
      { new: "", continued: "Continued the task.", repeated: "Sent before." }[is],
      rules.length > 0 && `${event.filtered ? "Filtered" : "Flagged"}: ${rules.join(", ")}.`,
    ];
    batch.audit(auditNote({ ...visit, taskId: task.id }, "ok", detail.filter(Boolean).join(" ")));
    return submitted;
  });
  if ("refused" in outcome) throw errorFor(outcome.refused, visit);
  visit.audited = true;
  visit.legacyTask = dialect === "legacy";
  if (outcome.is === "repeated") {
    if (waits && !isSettled(outcome.task.life.state)) visit.limits.holdWait(outcome.task.id);
    visit.limits.holdBytes(outcome.task.bytes);
  }
  return { task: outcome.task, event: outcome.is === "new" ? event : undefined };
}
