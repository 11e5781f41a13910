import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { claim, report, submitText, testLog } from "../tasks/task-log.fixture";
import { readWebhookRows, setWebhook } from "../tasks/webhooks";
import { createWebhookWorker } from "./webhook-worker";

/** A stand-in resolver, for which every name is on loopback. */
const lookup = (_name, { all }, done) =>
  all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4);

async function finishedTask({ answers = [], host = "receiver.test", allowPrivate = true }) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url, headers: request.headers, body: await json(request) });
    response.writeHead(...(answers.shift() ?? [200])).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  const { db, log, clock } = await testLog();
  const { id } = (await submitText(log, "Work")).task;
  const webhook = {
    id,
    url: `http://${host}:${server.address().port}/hook`,
    token: "caller-token",
    allowPrivate,
  };
  await log.write(async (batch) => setWebhook(batch, await batch.get(id), webhook, "1.0"));
  await report(log, (await claim(log))[0], 1, { type: "finish", state: "completed", text: "Done" });

  /** Advances the clock and runs the due deliveries on a new worker, as after a restart. */
  async function after(ms) {
    clock.now += ms;
    const worker = createWebhookWorker(log, { lookup, onError: expect.unreachable });
    await worker.startDue();
    await worker.idle();
    return posts.length;
  }
  return { posts, after, row: async () => (await readWebhookRows(db, id))[0] };
}

test("a delivery is retried with back-off until it is accepted, and then stops", async () => {
  const { posts, after } = await finishedTask({ answers: [[500], [503], [429, { "retry-after": "30" }]] });
  const counts = [];
  for (const ms of [0, 999, 1, 1999, 1, 29_999, 1, 86_400_000]) counts.push(await after(ms));
  expect(counts).toEqual([1, 1, 2, 2, 3, 3, 4, 4]);
  expect(posts[3].headers["x-a2a-notification-token"]).toBe("caller-token");
  expect(posts[3].body.task.artifacts[0].parts).toEqual([{ text: "Done" }]);
});

test("a redirect is not followed, so the token goes nowhere else", async () => {
  const { posts, after, row } = await finishedTask({ answers: [[307, { location: "/elsewhere" }]] });
  await after(0);
  expect(posts.map(({ path }) => path)).toEqual(["/hook"]);
  expect((await row()).error).toBe("It answered with status 307.");
});

test.each(["receiver.test", "127.0.0.1", "2130706433", "[::ffff:127.0.0.1]"])(
  "a caller that is not local cannot have %s called",
  async (host) => {
    const { after, row } = await finishedTask({ host, allowPrivate: false });
    expect(await after(0)).toBe(0);
    expect((await row()).error).toBe("Its address is not a public one.");
  },
);

test("the database does not hold a webhook's token in the clear", async () => {
  const { row } = await finishedTask({});
  expect(Buffer.from((await row()).sealed, "base64").includes("caller-token")).toBe(false);
});
