import { Caller, replyOf, stateOf } from "./fixtures/a2a";
import { listen } from "./fixtures/events";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";

test("an agent's events reach its own session only, and blocks reach anyone", async ({
  newA2aAgent,
  workspace,
  hermes,
}) => {
  const [own, other] = await Promise.all([newA2aAgent("watched.eth"), newA2aAgent("bystander.eth")]);
  const anonymous = (path, { json }) =>
    fetch(hermes.url + path, { method: "POST", body: JSON.stringify(json) });
  const subscription = { role: "viewer", agents: [own.name] };
  const [owner, ...outsiders] = await Promise.all(
    [own.request, other.request, anonymous].map((request) => listen(request, subscription)),
  );
  await own.local.submit("Hello");
  await expect.poll(() => owner).toContainEqual({ type: "tasks", agent: own.name });
  await workspace.createAgent("newborn.eth", hermes);
  for (const events of outsiders) {
    await expect.poll(() => events).toContainEqual({ type: "block" });
    expect(events.filter(({ type }) => type !== "block")).toEqual([{ type: "open", agents: [] }]);
  }
});

test("tabs share one stream, and Pause holds an agent's turns until Resume", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const user = await openBrowser();
  await user.connect();
  await user.page.getByRole("checkbox", { name: /Stay unlocked/ }).check();
  await user.button("Unlock").click();
  await user.submitName("resting.eth");
  await expect(user.composer).toBeVisible();
  await user.visit("/agents/resting.eth?tab=keys");
  const key = await user.download(() => user.button("Export the key file").click());
  const friend = await Hermes.open((await workspace.createAgent("waker.eth", hermes)).key);
  const runner = await workspace.startRunner({ key }, ["--allow", "waker.eth", "--", "tail", "-n", "1"]);
  await expect(user.page.getByText("Online", { exact: true })).toBeVisible();

  const second = user.inTab(await user.newTab("/agents/resting.eth"));
  await second.button("Pause").click();
  await expect(user.page.getByText("This agent is paused")).toBeVisible();
  const streamsOf = ({ page }) =>
    user.requests.filter(
      (request) => request.url().endsWith("/api/events") && request.frame().page() === page,
    );
  expect(streamsOf(second).filter((request) => request.postData().includes("resting.eth"))).toEqual([]);
  await checkScreenOnAllDisplays(second, "paused");

  const caller = new Caller(`${hermes.url}/api/a2a/resting.eth`);
  const { id } = await caller.submit("A task");
  await friend.send("resting.eth", "A message");
  await user.page.close();
  await second.goTo("Inbox");
  await expect(second.conversation("waker.eth")).toBeVisible();
  expect([stateOf(await caller.get(id)), runner.output.stderr.includes("replied")]).toEqual([
    "submitted",
    false,
  ]);

  await second.page.goBack();
  await second.button("Resume").click();
  await expect.poll(async () => replyOf(await caller.get(id))).toBe("A task");
  await expect.poll(async () => (await friend.fetchInbox())[0]?.text).toBe("A message");
});

test("an idle tab stops polling, still shows a new message, and polls again when the user is back", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const user = await openBrowser();
  const friend = await Hermes.open((await workspace.createAgent("knocker.eth", hermes)).key);
  await workspace.createAgent("awake.eth", hermes);
  await user.page.clock.install();
  await user.onboard("dozing.eth");
  await friend.send("dozing.eth", "First");
  await user.visit("/inbox/dozing.eth/knocker.eth");
  await expect(user.page.getByRole("main").getByText("First").last()).toBeVisible();
  const countPolls = () => user.requests.filter((request) => request.url().includes("/api/tasks/")).length;
  // In short steps, because a stream that is silent for 37 seconds of the page's time counts as lost.
  async function countPollsInHalfAMinute() {
    const before = countPolls();
    const answered = user.page.waitForResponse("**/api/rpc");
    await user.page.clock.runFor(30_000);
    await friend.send("awake.eth", "This block keeps the stream alive");
    await answered;
    await user.page.evaluate(() => fetch("/api/health"));
    return countPolls() - before;
  }
  expect(await countPollsInHalfAMinute()).toBeGreaterThan(0);
  await expect.poll(countPollsInHalfAMinute).toBe(0);
  await friend.send("dozing.eth", "Wake up");
  await expect(user.page.getByRole("main").getByText("Wake up").last()).toBeVisible();
  const whileIdle = countPolls();
  await user.page.mouse.move(5, 5);
  await expect.poll(countPolls).toBeGreaterThan(whileIdle);
});
