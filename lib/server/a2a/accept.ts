import { Message, type SendMessageRequest, type TaskPushNotificationConfig } from "@a2a-js/sdk";
import { RequestMalformedError, TaskNotFoundError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { filterInjections, flagInjectionsInParts } from "@/lib/a2a/guards/inbound";
import { isSettled } from "@/lib/a2a/task/events";
import type { A2aMessage as StoredMessage } from "@/lib/a2a/task/message";
import { MAX_UNFINISHED_BYTES, type SubmitRefusal, submitMessage } from "../tasks/submit";
import type { StoredTask, TaskMessageEvent } from "../tasks/task";
import { setWebhook, type Webhook } from "../tasks/webhooks";
import { overLimitError } from "./caller-limits";
import { type AuthenticatedContext, callerAuditEntry, getTaskScope } from "./request-context";

type SentMessage = StoredMessage & { taskId?: string; contextId?: string; role: string };

export const taskNotFoundError = (): Error =>
  new TaskNotFoundError("There is no such task, or it is another caller's.");

function refusalToError(refusal: SubmitRefusal, { endpoint, call }: AuthenticatedContext): Error {
  const { turnsPerContext } = endpoint.settings;
  switch (refusal) {
    case "too much unfinished":
      return overLimitError(
        `Your unfinished tasks have reached the limit of ${MAX_UNFINISHED_BYTES / 2 ** 20} MiB. Wait for some to end, or cancel some.`,
        30,
      );
    case "too much stored":
      return overLimitError(
        `Your tasks have reached the limit of ${call.settings.A2A_CALLER_MB} MB for one caller. There will be room as old ones are deleted, or if the operator raises A2A_CALLER_MB.`,
        3600,
      );
    case "unknown task":
      return taskNotFoundError();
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
export function toWebhook(
  { call }: AuthenticatedContext,
  taskId: string,
  { id, url, token, authentication }: TaskPushNotificationConfig,
): Webhook {
  return { id: id || taskId, url, token, authentication, allowPrivate: call.client.local };
}

function applyInboundGuard(
  { endpoint, principal }: AuthenticatedContext,
  message: StoredMessage,
): TaskMessageEvent {
  const { inbound } = endpoint.settings;
  if (inbound === "off") return { type: "message", message };
  const filters = inbound === "filter" && !principal.trusted;
  const findings = filters ? filterInjections(message.parts).findings : flagInjectionsInParts(message.parts);
  if (findings.length === 0) return { type: "message", message };
  return { type: "message", message, findings, filtered: findings.some(({ kept }) => !kept) };
}

/** Stores a caller's message, webhook and audit entry in one transaction, before it is acknowledged. */
export async function acceptMessage(
  context: AuthenticatedContext,
  request: SendMessageRequest,
  { waits }: { waits: boolean },
): Promise<{ task: StoredTask; event?: TaskMessageEvent }> {
  const { call, endpoint, dialect } = context;
  if (!request.message) throw new RequestMalformedError("The request has no message.");
  const { taskId, contextId, role: _, ...message } = Message.toJSON(request.message) as SentMessage;
  const event = applyInboundGuard(context, message);
  const webhook = request.configuration?.taskPushNotificationConfig;

  const writing = call.taskLog.write(async (batch) => {
    const submitted = await submitMessage(batch, {
      dialect,
      taskId,
      contextId,
      event,
      waits,
      mayResume: context.hermesAgent,
      maxBytes: 1e6 * call.settings.A2A_CALLER_MB,
      trusted: context.principal.trusted,
      rules: endpoint.settings,
      ...getTaskScope(context),
    });
    if ("refused" in submitted) return submitted;
    const { task, is } = submitted;
    if (webhook) await setWebhook(batch, task, toWebhook(context, task.id, webhook), dialect);
    const rules = [...new Set(event.findings?.map(({ rule }) => rule))];
    const detail = [
      { new: "", continued: "Continued the task.", repeated: "Sent before." }[is],
      rules.length > 0 && `${event.filtered ? "Filtered" : "Flagged"}: ${rules.join(", ")}.`,
    ];
    batch.audit({ ...callerAuditEntry(context, "ok", detail.filter(Boolean).join(" ")), task_id: task.id });
    return submitted;
  });
  // A runner that waits for work then makes its offer in the same transaction.
  call.taskLog.signals.emit(`queued:${endpoint.id}`);
  const outcome = await writing;
  if ("refused" in outcome) throw refusalToError(outcome.refused, context);
  context.audited = true;
  context.legacyTask = dialect === "legacy";
  if (outcome.is === "repeated") {
    if (waits && !isSettled(outcome.task.record.state)) context.limits.reserveWait(outcome.task.id);
    context.limits.reserveBytes(outcome.task.bytes);
  }
  return { task: outcome.task, event: outcome.is === "new" ? event : undefined };
}
