import "server-only";
import * as a2a from "@a2a-js/sdk";
import {
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { card10 } from "@/lib/a2a/dialects/card";
import { artifactsForHermesAgent } from "@/lib/a2a/dialects/hermes-agent";
import { WIRE_STATES, wireTask } from "@/lib/a2a/dialects/wire";
import { hasEnded, isSettled, TASK_STATES } from "@/lib/a2a/model/events";
import { type Story, storyOf } from "@/lib/a2a/model/story";
import { callersEvents, readCallersStory } from "../tasks/callers-view";
import { listTasks } from "../tasks/list";
import { isUncollected } from "../tasks/resume";
import { newestInContext, owns, readEvents, readEventsOfAll, readTask, type Task } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { MOST_WEBHOOKS, openWebhook, setWebhook, webhookRows } from "../tasks/webhooks";
import { accept, taskNotFound, webhookOf } from "./accept";
import type { CallerLimits } from "./caller-limits";
import { cardFacts } from "./card";
import { isRevoked } from "./tokens";
import { type Admitted, auditNote, ownerOf } from "./visit";
import { awaitReply, follow, waitMsOf } from "./waiting";

type Stream = AsyncGenerator<a2a.StreamResponse, void, undefined>;

/** Implements the A2A operations for one request. The SDK's 1.0 and 0.3 transports both call it. */
export class Handler implements A2ARequestHandler {
  readonly #log: TaskLog;

  constructor(readonly visit: Admitted) {
    this.#log = visit.call.host.log;
  }

  async getAgentCard(): Promise<a2a.AgentCard> {
    return a2a.AgentCard.fromJSON(card10(await cardFacts(this.visit.call, this.visit.endpoint)));
  }

  getAuthenticatedExtendedAgentCard(): Promise<a2a.AgentCard> {
    return this.getAgentCard();
  }

  async sendMessage(request: a2a.SendMessageRequest): Promise<a2a.Task> {
    const { call } = this.visit;
    const { returnImmediately, historyLength } = request.configuration ?? {};
    const { task, event } = await accept(this.visit, request, { waits: !returnImmediately }).catch(
      this.#fail,
    );
    const story = returnImmediately
      ? event
        ? storyOf([{ ...event, seq: 1, at: task.createdAt }])
        : await readCallersStory(this.#log, task.id)
      : await awaitReply(this.#log, task.id, waitMsOf(this.visit), call.request.signal);
    if (!returnImmediately && (await this.#isRevoked())) throw taskNotFound();
    return this.#present(task, story, historyLength);
  }

  async *sendMessageStream(request: a2a.SendMessageRequest): Stream {
    this.#hold((limits) => limits.holdStream());
    const { task } = await accept(this.visit, request, { waits: true }).catch(this.#fail);
    yield* this.#stream(task, {
      historyLength: request.configuration?.historyLength,
      throughQuestion: false,
    });
  }

  async *resubscribe({ id }: a2a.SubscribeToTaskRequest): Stream {
    const task = await this.#find(id);
    this.#hold((limits) => {
      limits.holdStream();
      limits.holdWait(task.id);
      limits.holdBytes(task.bytes);
    });
    // The specification rejects subscribing to an ended task, but a caller that left early needs the result.
    if (
      hasEnded(task.life.state) &&
      !task.life.callerLeft &&
      !(await readCallersStory(this.#log, task.id)).late
    )
      throw new UnsupportedOperationError("The task has ended. Read it with GetTask or tasks/get.");
    yield* this.#stream(task, { throughQuestion: true });
  }

  async getTask({ id, historyLength }: a2a.GetTaskRequest): Promise<a2a.Task> {
    const task = await this.#find(id);
    this.#hold((limits) => limits.holdBytes(task.bytes));
    return this.#present(task, await readCallersStory(this.#log, task.id), historyLength);
  }

  async cancelTask({ id }: a2a.CancelTaskRequest): Promise<a2a.Task> {
    const found = await this.#find(id);
    const canceled = await this.#log
      .write(async (batch) => {
        const task = await batch.get(found.id);
        const done = task && batch.change(task, (change) => change.cancel("caller"));
        if (done) batch.audit(auditNote(this.visit, "ok"));
        return done;
      })
      .catch(this.#fail);
    if (!canceled) throw new TaskNotCancelableError("The task has ended, so it cannot be canceled.");
    this.visit.audited = true;
    this.#hold((limits) => limits.holdBytes(found.bytes));
    return a2a.Task.fromJSON(wireTask(found, await readCallersStory(this.#log, found.id)));
  }

  async listTasks(request: a2a.ListTasksRequest): Promise<a2a.ListTasksResponse> {
    const {
      contextId,
      status,
      pageSize = 50,
      pageToken,
      historyLength,
      statusTimestampAfter,
      includeArtifacts = false,
    } = request;
    const state = TASK_STATES.find((each) => WIRE_STATES[each] === a2a.taskStateToJSON(status));
    if (status && !state) return { tasks: [], nextPageToken: "", pageSize, totalSize: 0 };
    const since = statusTimestampAfter ? Date.parse(statusTimestampAfter) : undefined;
    const { db } = this.#log;
    const { tasks, next, total } = await listTasks(db, ownerOf(this.visit), {
      contextId,
      state,
      since,
      size: pageSize,
      pageToken,
    });
    this.#hold((limits) => limits.holdBytes(tasks.reduce((sum, { bytes }) => sum + bytes, 0)));
    const events = await readEventsOfAll(db, tasks);
    const shown = { historyLength, artifacts: includeArtifacts };
    return {
      tasks: tasks.map((task, index) =>
        a2a.Task.fromJSON(wireTask(task, storyOf(callersEvents(this.#log, events[index] ?? [])), shown)),
      ),
      nextPageToken: next,
      pageSize,
      totalSize: total,
    };
  }

  async createTaskPushNotificationConfig(
    config: a2a.TaskPushNotificationConfig,
  ): Promise<a2a.TaskPushNotificationConfig> {
    const { call, dialect } = this.visit;
    const { id: taskId } = await this.#find(config.taskId);
    const webhook = webhookOf(this.visit, taskId, config);
    const added = await this.#log
      .write(async (batch) => {
        const task = await batch.get(taskId);
        return task && setWebhook(batch, task, webhook, { secret: call.secret, dialect });
      })
      .catch(this.#fail);
    if (!added) throw new RequestMalformedError(`The task is at its limit of ${MOST_WEBHOOKS} webhooks.`);
    return a2a.TaskPushNotificationConfig.fromJSON({ ...webhook, taskId });
  }

  async listTaskPushNotificationConfigs({
    taskId,
  }: {
    taskId: string;
  }): Promise<a2a.ListTaskPushNotificationConfigsResponse> {
    const { id } = await this.#find(taskId);
    const webhooks = (await webhookRows(this.#log.db, id)).flatMap(
      (row) => openWebhook(this.visit.call.secret, row) ?? [],
    );
    return {
      configs: webhooks.map((webhook) => a2a.TaskPushNotificationConfig.fromJSON({ ...webhook, taskId: id })),
      nextPageToken: "",
    };
  }

  async getTaskPushNotificationConfig(
    request: a2a.GetTaskPushNotificationConfigRequest,
  ): Promise<a2a.TaskPushNotificationConfig> {
    const { configs } = await this.listTaskPushNotificationConfigs(request);
    const config = configs.find(({ id }) => !request.id || id === request.id);
    if (!config) throw new TaskNotFoundError("The task has no such push notification config.");
    return config;
  }

  async deleteTaskPushNotificationConfig({
    taskId,
    id,
  }: a2a.DeleteTaskPushNotificationConfigRequest): Promise<void> {
    const task = await this.#find(taskId);
    await this.#log.db
      .deleteFrom("webhooks")
      .where("task_id", "=", task.id)
      .where("id", "=", id)
      .execute()
      .catch(this.#fail);
  }

  /** The SDK turns a non-A2A error into a 200, so the error is saved for `serveEndpoint` to handle. */
  readonly #fail = (error: unknown): never => {
    this.visit.failure = error;
    throw error;
  };

  #hold(take: (limits: CallerLimits) => void): void {
    try {
      take(this.visit.limits);
    } catch (error) {
      this.#fail(error);
    }
  }

  async #present(task: Task, story: Story, historyLength?: number): Promise<a2a.Task> {
    if (!this.visit.hermesAgent) return a2a.Task.fromJSON(wireTask(task, story, { historyLength }));
    const delivered = isSettled(story.state) && !this.visit.call.request.signal.aborted;
    // If this write fails, the caller only gets the same result again when it repeats the text.
    if (delivered) await this.#noteCollected(task.id).catch(() => {});
    const artifacts = artifactsForHermesAgent(task, story);
    return a2a.Task.fromJSON({ ...wireTask(task, story, { historyLength }), artifacts });
  }

  #noteCollected(id: string): Promise<void> {
    return this.#log.write(async (batch) => {
      const task = await batch.get(id);
      await batch.flush();
      if (task && isUncollected(task, await readEvents(batch.db, id)))
        batch.change(task, (change) => change.collect());
    });
  }

  async *#stream(task: Task, options: { historyLength?: number; throughQuestion: boolean }): Stream {
    const { signal } = this.visit.call.request;
    for await (const update of follow(this.#log, task, { ...options, signal })) {
      if (await this.#isRevoked()) return;
      yield a2a.StreamResponse.fromJSON(update);
    }
  }

  /** A token may be revoked while its caller waits. */
  #isRevoked(): Promise<boolean> {
    return isRevoked(this.#log.db, this.visit.guest.caller);
  }

  /** Finds the caller's task by id. A legacy caller picks its own id, which is stored as the context id. */
  async #find(id: string): Promise<Task> {
    const owner = ownerOf(this.visit);
    const byId = await readTask(this.#log.db, id);
    const named = byId && owns(owner, byId) ? undefined : await newestInContext(this.#log.db, owner, id);
    const task = named?.dialect === "legacy" ? named : byId;
    if (!task || !owns(owner, task)) throw taskNotFound();
    this.visit.taskId = task.id;
    this.visit.legacyTask = task === named;
    return task;
  }
}
