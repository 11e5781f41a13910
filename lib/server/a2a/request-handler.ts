import * as a2a from "@a2a-js/sdk";
import {
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { buildCardV10 } from "@/lib/a2a/dialects/card";
import { artifactsForHermesAgent } from "@/lib/a2a/dialects/hermes-agent";
import { toWireTask, WIRE_STATES } from "@/lib/a2a/dialects/wire-task";
import { hasEnded, isSettled, TASK_STATES } from "@/lib/a2a/task/events";
import { buildTaskView, type TaskView } from "@/lib/a2a/task/view";
import { isTokenRevoked } from "../agents/tokens";
import { eventsVisibleToCaller, readCallerTaskView } from "../tasks/callers-view";
import { listCallerTasks } from "../tasks/list";
import { hasUncollectedResult } from "../tasks/resume";
import {
  ownsTask,
  readEventsOfTasks,
  readNewestInContext,
  readTask,
  readTaskEvents,
  type StoredTask,
} from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { MAX_WEBHOOKS, readWebhookRows, setWebhook, unsealWebhook } from "../tasks/webhooks";
import { acceptMessage, taskNotFoundError, toWebhook } from "./accept";
import { loadCardInfo } from "./card";
import { type AuthenticatedContext, callerAuditEntry, getTaskScope } from "./request-context";
import { awaitReply, getReplyWaitMs, streamTaskUpdates } from "./waiting";

type WebhookConfig = a2a.TaskPushNotificationConfig;
type Stream = AsyncGenerator<a2a.StreamResponse, void, undefined>;

/** Implements the A2A operations for one request. The SDK's 1.0 and 0.3 transports both call it. */
export class EndpointRequestHandler implements A2ARequestHandler {
  readonly #log: TaskLog;

  constructor(readonly context: AuthenticatedContext) {
    this.#log = context.call.taskLog;
  }

  async getAgentCard(): Promise<a2a.AgentCard> {
    return a2a.AgentCard.fromJSON(buildCardV10(await loadCardInfo(this.context.call, this.context.endpoint)));
  }

  getAuthenticatedExtendedAgentCard(): Promise<a2a.AgentCard> {
    return this.getAgentCard();
  }

  async sendMessage(request: a2a.SendMessageRequest): Promise<a2a.Task> {
    const { call } = this.context;
    const { returnImmediately, historyLength } = request.configuration ?? {};
    const waits = !returnImmediately;
    const { task, event } = await acceptMessage(this.context, request, { waits }).catch(this.#saveAndThrow);
    if (!waits) {
      const firstView = event && buildTaskView([{ ...event, seq: 1, at: task.createdAt }]);
      const view = firstView ?? (await readCallerTaskView(this.#log, task.id));
      return this.#toWireTask(task, view, historyLength);
    }
    const view = await awaitReply(this.#log, task.id, getReplyWaitMs(this.context), call.request.signal, {
      isNew: event !== undefined,
    });
    if (await this.#isRevoked()) throw taskNotFoundError();
    return this.#toWireTask(task, view, historyLength);
  }

  async *sendMessageStream(request: a2a.SendMessageRequest): Stream {
    this.context.limits.reserveStream();
    const { task } = await acceptMessage(this.context, request, { waits: true }).catch(this.#saveAndThrow);
    const { historyLength } = request.configuration ?? {};
    yield* this.#stream(task, { historyLength, throughQuestion: false });
  }

  async *resubscribe({ id }: a2a.SubscribeToTaskRequest): Stream {
    const task = await this.#find(id);
    this.context.limits.reserveStream();
    this.context.limits.reserveWait(task.id);
    this.context.limits.reserveBytes(task.bytes);
    // The specification rejects subscribing to an ended task, but a caller that left early needs the result.
    const { state, callerLeft } = task.record;
    if (hasEnded(state) && !callerLeft && !(await readCallerTaskView(this.#log, task.id)).late)
      throw new UnsupportedOperationError("The task has ended. Read it with GetTask or tasks/get.");
    yield* this.#stream(task, { throughQuestion: true });
  }

  async getTask({ id, historyLength }: a2a.GetTaskRequest): Promise<a2a.Task> {
    const task = await this.#find(id);
    this.context.limits.reserveBytes(task.bytes);
    return this.#toWireTask(task, await readCallerTaskView(this.#log, task.id), historyLength);
  }

  async cancelTask({ id }: a2a.CancelTaskRequest): Promise<a2a.Task> {
    const found = await this.#find(id);
    const canceled = await this.#log
      .write(async (batch) => {
        const task = await batch.get(found.id);
        const done = task && batch.change(task, (machine) => machine.cancel("caller"));
        if (done) batch.audit(callerAuditEntry(this.context, "ok"));
        return done;
      })
      .catch(this.#saveAndThrow);
    if (!canceled) throw new TaskNotCancelableError("The task has ended, so it cannot be canceled.");
    this.context.audited = true;
    this.context.limits.reserveBytes(found.bytes);
    return a2a.Task.fromJSON(toWireTask(found, await readCallerTaskView(this.#log, found.id)));
  }

  async listTasks(request: a2a.ListTasksRequest): Promise<a2a.ListTasksResponse> {
    const { contextId, status, pageSize = 50, pageToken, historyLength, statusTimestampAfter } = request;
    const state = TASK_STATES.find((each) => WIRE_STATES[each] === a2a.taskStateToJSON(status));
    if (status && !state) return { tasks: [], nextPageToken: "", pageSize, totalSize: 0 };
    const since = statusTimestampAfter ? Date.parse(statusTimestampAfter) : undefined;
    const { db } = this.#log;
    const query = { contextId, state, since, size: pageSize, pageToken };
    const { tasks, next, total } = await listCallerTasks(db, getTaskScope(this.context), query);
    this.context.limits.reserveBytes(tasks.reduce((sum, { bytes }) => sum + bytes, 0));
    const events = await readEventsOfTasks(db, tasks);
    const shown = { historyLength, artifacts: request.includeArtifacts ?? false };
    const wireTasks = tasks.map((task, index) => {
      const view = buildTaskView(eventsVisibleToCaller(this.#log, events[index] ?? []));
      return a2a.Task.fromJSON(toWireTask(task, view, shown));
    });
    return { tasks: wireTasks, nextPageToken: next, pageSize, totalSize: total };
  }

  async createTaskPushNotificationConfig(config: WebhookConfig): Promise<WebhookConfig> {
    const { dialect } = this.context;
    const { id: taskId } = await this.#find(config.taskId);
    const webhook = toWebhook(this.context, taskId, config);
    const added = await this.#log
      .write(async (batch) => {
        const task = await batch.get(taskId);
        return task && setWebhook(batch, task, webhook, dialect);
      })
      .catch(this.#saveAndThrow);
    if (!added) throw new RequestMalformedError(`The task is at its limit of ${MAX_WEBHOOKS} webhooks.`);
    return a2a.TaskPushNotificationConfig.fromJSON({ ...webhook, taskId });
  }

  async listTaskPushNotificationConfigs(request: { taskId: string }) {
    const { id } = await this.#find(request.taskId);
    const configs = (await readWebhookRows(this.#log.db, id))
      .flatMap((row) => unsealWebhook(this.context.call.secret, row) ?? [])
      .map((webhook) => a2a.TaskPushNotificationConfig.fromJSON({ ...webhook, taskId: id }));
    return { configs, nextPageToken: "" };
  }

  async getTaskPushNotificationConfig(request: { taskId: string; id: string }): Promise<WebhookConfig> {
    const { configs } = await this.listTaskPushNotificationConfigs(request);
    const config = configs.find(({ id }) => !request.id || id === request.id);
    if (!config) throw new TaskNotFoundError("The task has no such push notification config.");
    return config;
  }

  async deleteTaskPushNotificationConfig({ taskId, id }: a2a.DeleteTaskPushNotificationConfigRequest) {
    const task = await this.#find(taskId);
    const deletion = this.#log.db.deleteFrom("webhooks").where("task_id", "=", task.id).where("id", "=", id);
    await deletion.execute().catch(this.#saveAndThrow);
  }

  /** The SDK turns a non-A2A error into a 200, so the error is saved for `serveEndpoint` to handle. */
  readonly #saveAndThrow = (error: unknown): never => {
    this.context.failure = error;
    throw error;
  };

  async #toWireTask(task: StoredTask, view: TaskView, historyLength?: number): Promise<a2a.Task> {
    if (!this.context.hermesAgent) return a2a.Task.fromJSON(toWireTask(task, view, { historyLength }));
    const delivered = isSettled(view.state) && !this.context.call.request.signal.aborted;
    // If this write fails, the caller only gets the same result again when it repeats the text.
    if (delivered) await this.#markCollected(task.id).catch(() => {});
    const artifacts = artifactsForHermesAgent(task, view);
    return a2a.Task.fromJSON({ ...toWireTask(task, view, { historyLength }), artifacts });
  }

  #markCollected(id: string): Promise<void> {
    return this.#log.write(async (batch) => {
      const task = await batch.get(id);
      await batch.flush();
      if (task && hasUncollectedResult(task, await readTaskEvents(batch.db, id)))
        batch.change(task, (machine) => machine.collect());
    });
  }

  async *#stream(task: StoredTask, options: { historyLength?: number; throughQuestion: boolean }): Stream {
    const { signal } = this.context.call.request;
    for await (const update of streamTaskUpdates(this.#log, task, { ...options, signal })) {
      if (await this.#isRevoked()) return;
      yield a2a.StreamResponse.fromJSON(update);
    }
  }

  /** A token may be revoked while its caller waits. */
  #isRevoked(): Promise<boolean> {
    return isTokenRevoked(this.#log.db, getTaskScope(this.context));
  }

  /** Finds the caller's task by id. A legacy caller picks its own id, which is stored as the context id. */
  async #find(id: string): Promise<StoredTask> {
    const owner = getTaskScope(this.context);
    const byId = await readTask(this.#log.db, id);
    const byLegacyId =
      byId && ownsTask(owner, byId) ? undefined : await readNewestInContext(this.#log.db, owner, id);
    const task = byLegacyId?.dialect === "legacy" ? byLegacyId : byId;
    if (!task || !ownsTask(owner, task)) throw taskNotFoundError();
    this.context.taskId = task.id;
    this.context.legacyTask = task === byLegacyId;
    return task;
  }
}
