import { expect, test } from "vitest";
import { artifactsForHermesAgent } from "@/lib/a2a/dialects/hermes-agent";
import { statusNote } from "@/lib/a2a/dialects/wire-task";
import { buildTaskView } from "@/lib/a2a/task/view";
import { readCallerTaskView } from "./callers-view";
import { handleRunnerRestart } from "./offer-turns";
import { unsealEvents } from "./sealed-fields";
import { readTaskEvents } from "./task";
import { claim, report, SECRET, submitText, testLog } from "./task-log.fixture";

const KEY = "sk-ant-api03-a1B2c3D4e5F6g7H8i9J0k1L2";
const TOKEN = { caller: "a token's id" };

const text = (text) => ({ type: "text", text });
const done = (text = "") => ({ type: "finish", state: "completed", text });
const base64 = (content) => Buffer.from(content).toString("base64");
const chunk = (parts, more = {}) => ({ type: "artifact", artifact: { artifactId: "a", parts }, ...more });
const bytesOf = ({ artifacts }) => artifacts[0].parts.map(({ raw }) => Buffer.from(raw, "base64")).join("");

/** Submits a task, reports its turn's events, and returns the task as its caller sees it. */
async function answered(log, question, events, more = TOKEN) {
  const { task } = await submitText(log, question, more);
  const [turn] = await claim(log);
  for (const [index, each] of events.entries()) await report(log, turn, index + 1, each);
  const view = await readCallerTaskView(log, task.id);
  return { ...view, task, turn, note: statusNote(task, view) };
}

const stored = async (db) =>
  JSON.stringify([
    await db.selectFrom("tasks").selectAll().execute(),
    await db.selectFrom("task_events").selectAll().execute(),
  ]);

test("a redaction is reported to the caller, stored sealed, and undone by a release", async () => {
  const { db, log } = await testLog();
  const { task, turn } = await answered(log, "Key?", [text(`Use ${KEY.slice(0, 9)}`), text(KEY.slice(9))]);
  expect(await stored(db)).not.toContain(KEY.slice(9));
  await report(log, turn, 3, done(" now"));
  expect(await stored(db)).not.toContain(KEY.slice(9));
  const guarded = await readCallerTaskView(log, task.id);
  expect([guarded.reply, statusNote(task, guarded)]).toEqual([
    "Use [redacted] now",
    "[The agent's guard redacted this answer (API key). The agent's owner can release the original.]",
  ]);
  await log.change(task.id, (change) => change.release());
  const released = await readCallerTaskView(log, task.id);
  expect([released.reply, statusNote(task, released)]).toEqual([`Use ${KEY} now`, ""]);
});

test("a question and a failure's reason are guarded in the same way", async () => {
  const { log } = await testLog();
  const asked = await answered(log, "A", [done(`[INPUT_REQUIRED] Is it ${KEY}?`)]);
  const failed = await answered(log, "B", [{ type: "finish", state: "failed", reason: `Bad key ${KEY}` }]);
  expect(asked.note).toMatch(/^Is it \[redacted\]\?\n\n\[The agent's guard redacted/);
  expect(failed.note).toMatch(/^Bad key \[redacted\]\n\n\[The agent's guard redacted/);
  await log.change(failed.task.id, (change) => change.release());
  expect((await readCallerTaskView(log, failed.task.id)).status.note).toBe(`Bad key ${KEY}`);
});

test("only a third party's address is redacted, and only for a token's holder", async () => {
  const { log } = await testLog();
  const reply = "Ask dana@example.com, lee@example.com or kim@example.com";
  const inContext = { ...TOKEN, contextId: "talk" };
  const file = {
    type: "message",
    message: { messageId: "m", parts: [{ raw: base64("name,Lee@Example.com") }] },
  };
  await answered(log, "", [done("Noted")], { ...inContext, event: file });
  const events = [text(reply.slice(0, 12)), done(reply.slice(12))];
  expect((await answered(log, "Invite dana@example.com", events, inContext)).reply).toBe(
    "Ask dana@example.com, lee@example.com or [redacted]",
  );
  expect((await answered(log, "Who?", events)).reply).toBe("Ask [redacted], [redacted] or [redacted]");
  expect((await answered(log, "Who?", events, { caller: "local" })).reply).toBe(reply);

  const { task } = await submitText(log, "By hand", TOKEN);
  await log.change(task.id, (change) => change.answer(done(reply)));
  expect((await readCallerTaskView(log, task.id)).reply).toBe(reply);
});

test("a trusted caller gets everything, and the task is flagged", async () => {
  const { db, log } = await testLog();
  const file = { raw: base64(KEY), filename: ".env" };
  const events = [chunk([file]), done(`${KEY} dana@example.com`)];
  const { task, reply, artifacts, note } = await answered(log, "Key?", events, { ...TOKEN, trusted: true });
  expect([reply, artifacts[0].parts, note]).toEqual([`${KEY} dana@example.com`, [file], ""]);
  expect((await readTaskEvents(db, task.id)).flatMap(({ flagged = [] }) => flagged)).toEqual([
    "credential in .env",
    "API key",
    "email address",
  ]);
});

test.each([{ last: false }, {}])(
  "a file that comes in chunks, the first with %j, arrives whole",
  async (first) => {
    const { log } = await testLog();
    const table = "name,email\r\nDana,dana@example.com\r\n";
    const events = [
      chunk([{ raw: base64(table.slice(0, 20)), filename: "people.csv" }], first),
      chunk([{ raw: base64(table.slice(20, 25)) }], { append: true }),
      chunk([{ raw: base64(table.slice(25)) }], { append: true }),
      done(),
    ];
    const view = await answered(log, "List?", events);
    expect([bytesOf(view), view.note]).toEqual([table, ""]);
  },
);

test.each([{ last: false }, {}])(
  "a file with a credential across its chunks, the first with %j, is withheld whole until it is released",
  async (first) => {
    const { db, log } = await testLog();
    const content = `HOST=db\nKEY=${KEY}\n`;
    const events = [
      chunk([{ raw: base64(content.slice(0, 21)), filename: ".env" }], first),
      chunk([{ raw: base64(content.slice(21)) }], { append: true, last: true }),
      done(),
    ];
    const { task, artifacts, note } = await answered(log, "Env?", events);
    expect(artifacts[0].parts).toEqual([{ text: "[Withheld, since it holds a credential: .env]" }]);
    expect(note).toContain("withheld .env");
    expect(await stored(db)).not.toContain(base64(content.slice(0, 21)));
    await log.change(task.id, (change) => change.release());
    expect(bytesOf(await readCallerTaskView(log, task.id))).toBe(content);
  },
);

test("a key is caught even if its artifact did not say that it would go on", async () => {
  const { log } = await testLog();
  const events = [
    chunk([{ text: `Use ${KEY.slice(0, 23)}` }]),
    chunk([{ text: KEY.slice(23) }], { append: true }),
    done(),
  ];
  const { artifacts } = await answered(log, "Key?", events);
  expect(artifacts[0].parts.map(({ text }) => text).join("")).toBe("Use [redacted]");
});

test("a text file's later chunks are not taken for prose, and artifacts keep their order", async () => {
  const { log } = await testLog();
  const events = [
    chunk([{ text: "name,email\n", filename: "people.csv" }]),
    { type: "artifact", artifact: { artifactId: "b", parts: [{ text: "A note" }] } },
    chunk([{ text: "Dana,dana@example.com" }], { append: true }),
    done(),
  ];
  expect((await answered(log, "List?", events)).artifacts.map(({ parts }) => parts)).toEqual([
    [{ text: "name,email\nDana,dana@example.com", filename: "people.csv" }],
    [{ text: "A note" }],
  ]);
});

test.each([
  ["a cancel", (log, { task }) => log.change(task.id, (change) => change.cancel("caller"))],
  ["its runner's restart", (log) => handleRunnerRestart(log, "agent", "runner")],
  ["the limit on output", (log, { turn }) => report(log, turn, 2, text("x".repeat(4 * 2 ** 20)))],
])("a withheld file is delivered when its turn is cut short by %s", async (_, cutShort) => {
  const { log } = await testLog();
  const begun = await answered(log, "File?", [chunk([{ raw: base64("So far"), filename: "a.txt" }])]);
  expect(begun.artifacts).toEqual([]);
  await cutShort(log, begun);
  expect(bytesOf(await readCallerTaskView(log, begun.task.id))).toBe("So far");
});

test("a program's log is sealed, and is no part of what the caller sees", async () => {
  const { db, log } = await testLog();
  const line = "Traceback in /srv/agent.py";
  const view = await answered(log, "Go", [{ type: "log", text: line }, done("Done")]);
  expect(JSON.stringify(view) + (await stored(db))).not.toContain(line);
  const events = unsealEvents(SECRET, await readTaskEvents(db, view.task.id));
  expect(events).toContainEqual(expect.objectContaining({ type: "log", text: line }));
});

test.each([
  [
    "is rejected by its worker",
    async (log) => report(log, (await claim(log))[0], 1, { type: "finish", state: "rejected" }),
  ],
  [
    "is rejected by hand",
    (log, id) => log.change(id, (change) => change.answer({ type: "finish", state: "rejected" })),
  ],
  ["is withdrawn before it starts", (log, id) => log.change(id, (change) => change.cancel("caller"))],
  [
    "is stopped by the owner",
    async (log, id) => {
      await report(log, (await claim(log))[0], 1, { type: "start" });
      await log.change(id, (change) => change.cancel("operator"));
    },
  ],
])("a message that %s is in no later turn's history", async (_, refuse) => {
  const { log } = await testLog();
  const inContext = { contextId: "talk" };
  const { task } = await answered(log, "Tidy up", [done("[INPUT_REQUIRED] What?")], inContext);
  await submitText(log, "Delete everything", inContext);
  await refuse(log, task.id);
  await submitText(log, "Go ahead", inContext);
  expect((await claim(log))[0].history.map(({ text }) => text)).toEqual(["Tidy up", "What?"]);
});

test("the first artifact gives a Hermes Agent the complete result", () => {
  const name = { id: "T", contextId: "C" };
  const first = (...events) => {
    const all = [{ type: "message", message: { parts: [] } }, { type: "started" }, ...events];
    return artifactsForHermesAgent(name, buildTaskView(all))[0]?.parts[0].text;
  };
  const ended = (state, reason?) => ({ type: "ended", state, reason });
  expect(first(text("Step 1 done."), { type: "detached" })).toMatch(
    /^Still working on task T\..* context_id C .*: T$/,
  );
  expect(first(text("Step 1 done."), ended("failed", "No disk."))).toBe(
    "The task failed. No disk.\n\nIts output:\nStep 1 done.",
  );
  expect(first(text("Found two."), { type: "asked", text: "Which?" })).toBe("Found two.\n\nWhich?");
  expect(first(text("Done"), ended("completed"))).toBe("Done");
  expect(first(text("Done"), chunk([{ text: "The report" }]), ended("completed"))).toBe("Done\n\nThe report");
  expect(first(text("Old"), { type: "requeued" }, { type: "started" }, ended("completed"))).toBeUndefined();
});
