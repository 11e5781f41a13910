import fc from "fast-check";
import { expect, test } from "vitest";
import { readFeedPage } from "./feed";
import { buildTrees, flattenTrees } from "./tree";

/** A console with turns and tasks at these times. Its pages hold three rows. */
function clientWith(turnTimes, taskTimes) {
  const name = (kind, time, index) => `${kind}${`${time}`.padStart(3, "0")}${`${index}`.padStart(3, "0")}`;
  const newestFirst = (a, b) => (a.id < b.id ? 1 : -1);
  const turns = turnTimes
    .map((startedAt, index) => ({
      id: name("m", startedAt, index),
      startedAt,
      source: "message",
      question: "Café",
    }))
    .sort(newestFirst);
  const tasks = taskTimes
    .map((createdAt, index) => ({ id: name("t", createdAt, index), createdAt, preview: "Tea" }))
    .sort(newestFirst);
  function pageOf(all, before) {
    const rest = all.filter(({ id }) => !before || id < before);
    return { rows: rest.slice(0, 3), last: rest.length > 3 ? rest[2] : undefined };
  }
  return {
    ids: [...turns, ...tasks].map(({ id }) => id),
    bySubject: async () => [],
    async page({ before }) {
      const { rows, last } = pageOf(turns, before?.split(" ")[1]);
      return { turns: rows, next: last && `${last.startedAt} ${last.id}` };
    },
    async api(_, { query }) {
      const { rows, last } = pageOf(tasks, query.before);
      return { rows, next: last?.id };
    },
  };
}

test("the feed lists every turn and task once, newest first, whatever their times", async () => {
  const times = fc.array(fc.integer({ min: 1, max: 12 }), { maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(times, times, async (turnTimes, taskTimes) => {
      const client = clientWith(turnTimes, taskTimes);
      const rows = [];
      for (let before = ""; before !== undefined; ) {
        const page = await readFeedPage(client, { agents: [] }, before);
        rows.push(...page.rows);
        before = page.next;
      }
      expect(rows.map(({ id }) => id).sort()).toEqual(client.ids.sort());
      expect(rows.map(({ startedAt }) => startedAt)).toEqual(
        [...turnTimes, ...taskTimes].sort((a, b) => b - a),
      );
    }),
  );
});

test("a search ignores case and accents", async () => {
  const { rows } = await readFeedPage(clientWith([1], [2]), { agents: [], search: " CAFE " });
  expect(rows.map(({ title }) => title)).toEqual(["Café"]);
});

test("a tree has own turns under their parents, and no turn that merely claims a parent", () => {
  const id = (message, agent) => message.repeat(24) + agent.repeat(8);
  const turn = (turnId, agent, parent, spans = []) => ({
    id: turnId,
    agent,
    parent,
    startedAt: 1,
    detail: { spans },
  });
  const span = (kind, name, subject) => ({ kind, name, subject, startedAt: 2 });
  const turns = [
    turn(id("a", "1"), "lead", undefined, [span("member", "mine"), span("member", "theirs")]),
    turn(id("a", "2"), "mine", id("a", "1"), [span("ask", "helper", "b".repeat(24))]),
    turn(id("b", "3"), "helper", id("a", "2")),
    turn(id("c", "3"), "claimant", id("a", "2")),
  ];
  const outline = (of) =>
    flattenTrees(buildTrees(turns, of)).map(
      ({ depth, turn, span }) => `${depth} ${turn?.agent ?? span.name}`,
    );
  expect([outline(id("b", "3")), outline(id("c", "3"))]).toEqual([
    ["0 lead", "1 mine", "2 helper", "1 theirs"],
    ["0 claimant"],
  ]);
});
