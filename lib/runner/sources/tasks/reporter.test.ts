import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ConsoleError } from "@/lib/api/console-request";
import { SqliteStore } from "@/lib/client/store/sqlite-store";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { UNSENT_REPORTS } from "../../state/collections";
import { openJournal } from "../../state/journal";
import { TaskReporter } from "./reporter";

const folder = scratchFolder();
const identity = {
  keys: { publicKey: btoa("p".repeat(32)), secretKey: btoa("s".repeat(32)) },
  formerKeys: [],
};
const TURN = { taskId: "task", lease: "lease" };
const FINISH = { type: "finish", state: "completed" };

/** A reporter whose posts fail with each of `errors` first. */
function reporterWith({
  errors = [],
  journal = SqliteStore.inMemory(identity),
  signal = new AbortController().signal,
}) {
  const posts = [];
  async function post(reports) {
    if (errors.length > 0) throw errors.shift();
    posts.push(reports);
    return reports.map(() => "go");
  }
  const reported = () => posts.flat().map(({ news }) => news.text ?? news.type);
  return { posts, reported, reporter: new TaskReporter({ post, onError() {}, signal, journal }) };
}

test("a proxy's error is retried, and each request fits nginx's default size limit", async () => {
  const journal = SqliteStore.inMemory(identity);
  const { reporter, posts, reported } = reporterWith({
    errors: [new ConsoleError(404, "No tunnel", false)],
    journal,
  });
  const text = "語".repeat(1_000_000);
  expect(await reporter.send(TURN, { ...FINISH, text })).toBe("go");
  expect(reported().join("") === `${text}finish`).toBe(true);
  expect(Math.max(...posts.map((reports) => Buffer.byteLength(JSON.stringify({ reports }))))).toBeLessThan(
    2 ** 20,
  );
  expect(journal.ids(UNSENT_REPORTS)).toEqual([]);
});

test("once part of a reply is refused, its turn is not reported as complete, and others go on", async () => {
  const { reporter, reported } = reporterWith({ errors: [new ConsoleError(400, "Refused")] });
  expect(await reporter.send(TURN, { type: "text", text: "Start" })).toBe("stop");
  const other = { ...TURN, taskId: "other" };
  const verdicts = await Promise.all([
    reporter.send(TURN, FINISH),
    reporter.send(other, { ...FINISH, text: "Other" }),
  ]);
  expect([verdicts, reported()]).toEqual([["stop", "go"], ["Other"]]);
});

test("a batch with only the reports of abandoned turns is not posted", async () => {
  const { reporter, posts } = reporterWith({ errors: [new ConsoleError(400, "Refused")] });
  await reporter.send(TURN, { type: "text", text: "Start" });
  expect([await reporter.send(TURN, FINISH), posts]).toEqual(["stop", []]);
});

test("a result that one run could not deliver is delivered by the next, once", async () => {
  const journal = SqliteStore.inMemory(identity);
  const down = Array(9).fill(new Error("No console answers"));
  const { reporter } = reporterWith({
    errors: down,
    journal,
    signal: AbortSignal.abort(),
  });
  await reporter.send({ ...TURN, taskId: "never ran" }, { type: "start" });
  await reporter.send(TURN, { type: "text", text: "Result" });
  await reporter.send(TURN, FINISH);

  const next = reporterWith({ journal });
  await next.reporter.recover();
  await next.reporter.recover();
  expect(next.reported()).toEqual(["Result", "finish"]);
});

test("a spool file that version 0.1.0 wrote in the clear is delivered", async () => {
  const spool = join(folder, "unsent");
  mkdirSync(spool, { recursive: true });
  const reports = [{ ...TURN, n: 2, news: { ...FINISH, text: "Kept" } }];
  writeFileSync(join(spool, "old.json"), JSON.stringify({ reports }));
  const { reporter, posts } = reporterWith({ journal: openJournal(folder, "net", identity) });
  await reporter.recover();
  expect([posts, readdirSync(spool)]).toEqual([[reports], []]);
});

test("log lines and text keep their order, and neighbouring lines are joined", async () => {
  const events = fc.record({ type: fc.constantFrom("log", "text"), text: fc.constantFrom("a", "b", "c") });
  await fc.assert(
    fc.asyncProperty(fc.array(events), async (sent) => {
      const { reporter, posts } = reporterWith({});
      await Promise.all(sent.map((each) => reporter.send(TURN, each)));
      const got = posts.flat().map((report) => report.news);
      const pieces = got.flatMap(({ type, text }) =>
        text.split(type === "log" ? "\n" : "").map((text) => ({ type, text })),
      );
      expect(pieces).toEqual(sent);
      expect(got.filter(({ type }, index) => type === got[index - 1]?.type)).toEqual([]);
    }),
  );
});

test("a log that comes faster than the console takes it is cut short with a note, and the reply is whole", async () => {
  const { reporter, reported } = reporterWith({});
  for (let n = 0; n < 50_000; n++) void reporter.send(TURN, { type: "log", text: "x".repeat(1000) });
  await reporter.send(TURN, { type: "text", text: "Reply" });
  await reporter.send(TURN, { type: "log", text: "Later" });
  expect(reported().join("").length).toBeLessThan(2 ** 20);
  expect(reported().slice(-3)).toEqual([
    expect.stringContaining("Part of the log is left out"),
    "Reply",
    "Later",
  ]);
});
