// The A2A SDK's own Express server and SQLite store, with an agent in the same process.
import type { AddressInfo } from "node:net";
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, DefaultRequestHandler } from "@a2a-js/sdk/server";
import { DatabaseTaskStore } from "@a2a-js/sdk/server/database";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import Sqlite from "better-sqlite3";
import express from "express";
import { Kysely, SqliteDialect } from "kysely";

const database = new Sqlite(process.argv[2]);
database.pragma("journal_mode = WAL");
database.pragma("synchronous = FULL");
const store = new DatabaseTaskStore(new Kysely({ dialect: new SqliteDialect({ database }) }));

const executor = ({ echoes }: { echoes: boolean }): AgentExecutor => ({
  async execute({ taskId, contextId, userMessage }, bus) {
    const message = Message.toJSON(userMessage) as { parts: unknown[] };
    const about = { taskId, contextId };
    const status = (state: string) => ({ state, timestamp: new Date().toISOString() });
    const task = { id: taskId, contextId, status: status("TASK_STATE_SUBMITTED"), history: [message] };
    bus.publish(AgentEvent.task(Task.fromJSON(task)));
    if (echoes) {
      const artifact = { artifactId: "reply", parts: message.parts };
      bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...about, artifact })));
      const update = { ...about, status: status("TASK_STATE_COMPLETED") };
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update)));
    }
    bus.finished();
  },
  cancelTask: () => Promise.reject(new Error("The benchmark cancels nothing.")),
});

const card = AgentCard.fromJSON({
  name: "stock",
  capabilities: {},
  supportedInterfaces: [{ url: "http://127.0.0.1", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
});

const app = express();
for (const path of ["echo", "idle"]) {
  const requestHandler = new DefaultRequestHandler(card, store, executor({ echoes: path === "echo" }));
  app.use(`/${path}`, jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
}
const server = app.listen(0, "127.0.0.1", () =>
  console.log(`Ready: http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
