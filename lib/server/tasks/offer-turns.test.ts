import { expect, test } from "vitest";
import { claim, submitText, testLog } from "./task-log.fixture";

const promptsOf = (claims) => claims.map((turns) => turns.map(({ parts }) => parts[0].text));

test("runners that claim in one transaction each get a task, stored or new", async () => {
  const { log } = await testLog();
  for (const text of ["first", "second"]) await submitText(log, text);
  const claims = ["a", "b", "c", "d"].map((runner) => claim(log, runner));
  await submitText(log, "third");
  expect(promptsOf(await Promise.all(claims))).toEqual([["first"], ["second"], ["third"], []]);
});

test("a task that is added beside a claim still waits for its context", async () => {
  const { log } = await testLog();
  const claiming = claim(log, "a", 5);
  await Promise.all(["first", "second"].map((text) => submitText(log, text, { contextId: "shared" })));
  const claims = [await claiming, await claim(log, "b", 5)];
  expect(promptsOf(claims).flat()).toEqual(["first"]);
});
