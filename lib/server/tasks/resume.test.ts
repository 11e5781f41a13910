import { expect, test } from "vitest";
import { claim, report, submitText, testLog } from "./task-log.fixture";

async function detachedJob() {
  const { log } = await testLog();
  const write = async (text, more = {}) => {
    const { task, is } = await submitText(log, text, { contextId: "talk", mayResume: true, ...more });
    return is === "repeated" ? task.id : is;
  };
  const { task } = await submitText(log, "Build it", { contextId: "talk", mayResume: true });
  const [turn] = await claim(log);
  await report(log, turn, 1, { type: "start" });
  await log.change(task.id, (change) => change.detach("window"));
  const finish = () => report(log, turn, 2, { type: "finish", state: "completed", text: "Built" });
  return { log, id: task.id, write, finish };
}

test("the same text or the id waits for the task, even behind a newer one", async () => {
  const { id, write } = await detachedJob();
  expect(await write("Any news?")).toBe("new");
  for (const text of ["Build it", id, ` Task ID: ${id.toUpperCase()}.`, `Is ${id} done yet?`])
    expect(await write(text)).toBe(id);
  expect(await write(id, { contextId: "forgotten" })).toBe(id);
  for (const text of [`Stop ${id}. Use staging instead.`, `${id} 不要部署到生产环境`])
    expect(await write(text)).toBe("new");
});

test("the same text collects a result that arrived meanwhile, and after that is a new request", async () => {
  const { log, id, write, finish } = await detachedJob();
  await finish();
  expect(await write("Build it")).toBe(id);
  await log.change(id, (change) => change.collect());
  expect([await write(id), await write(`Translate ${id}`), await write("Build it")]).toEqual([
    id,
    "new",
    "new",
  ]);
});

test("another caller, another context and another client each get a task of their own", async () => {
  const { id, write } = await detachedJob();
  expect(await write(id, { caller: "other" })).toBe("new");
  expect(await write("Build it", { contextId: "elsewhere" })).toBe("new");
  expect(await write("Build it", { mayResume: false })).toBe("new");
});
