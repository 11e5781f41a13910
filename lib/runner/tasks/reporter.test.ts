import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { ConsoleError } from "@/lib/network/console-request";
import { Reporter } from "./reporter";
import { Spool } from "./spool";

const folder = scratchFolder();
const TURN = { taskId: "task", lease: "lease" };
const FINISH = { type: "finish", state: "completed" };

/** A reporter whose posts fail with each of `errors` first. */
function reporterWith({ errors = [], spool, patience = new AbortController().signal }) {
  const posts = [];
  async function post(reports) {
    if (errors.length > 0) throw errors.shift();
    posts.push(reports);
    return reports.map(() => "go");
  }
  const told = () => posts.flat().map(({ news }) => news.text ?? news.type);
  return { posts, told, reporter: new Reporter({ post, onError() {}, patience, spool }) };
}

test("a proxy's error is waited out, and each request fits its usual limit", async () => {
  const spool = new Spool(join(folder, "proxy"));
  const { reporter, posts, told } = reporterWith({
    errors: [new ConsoleError(404, "No tunnel", false)],
    spool,
  });
  const text = "語".repeat(1_000_000);
  expect(await reporter.send(TURN, { ...FINISH, text })).toBe("go");
  expect(told().join("") === `${text}finish`).toBe(true);
  expect(Math.max(...posts.map((reports) => Buffer.byteLength(JSON.stringify({ reports }))))).toBeLessThan(
    2 ** 20,
  );
  expect(readdirSync(spool.folder)).toEqual([]);
});

test("once part of a reply is refused, its turn is not reported as complete, and others go on", async () => {
  const { reporter, told } = reporterWith({ errors: [new ConsoleError(400, "Refused")] });
  expect(await reporter.send(TURN, { type: "text", text: "Start" })).toBe("stop");
  const other = { ...TURN, taskId: "other" };
  const verdicts = await Promise.all([
    reporter.send(TURN, FINISH),
    reporter.send(other, { ...FINISH, text: "Other" }),
  ]);
  expect([verdicts, told()]).toEqual([["stop", "go"], ["Other"]]);
});

test("a result that one run could not deliver is delivered by the next, once", async () => {
  const path = join(folder, "restart");
  const down = Array(9).fill(new Error("No console answers"));
  const { reporter } = reporterWith({ errors: down, spool: new Spool(path), patience: AbortSignal.abort() });
  await reporter.send({ ...TURN, taskId: "never ran" }, { type: "start" });
  await reporter.send(TURN, { type: "text", text: "Result" });
  await reporter.send(TURN, FINISH);

  const next = reporterWith({ spool: new Spool(path) });
  await next.reporter.recover();
  await next.reporter.recover();
  expect(next.told()).toEqual(["Result", "finish"]);
});
