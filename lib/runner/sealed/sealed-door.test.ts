import { expect, onTestFinished, test, vi } from "vitest";
import { inboxOf, newAgent, seenBy, send } from "@/lib/client/agent.fixture";
import { scratchFolder, testNetwork } from "@/lib/localnet/local-network.fixture";
import { readHead } from "@/lib/network/network";
import { patchPolicy, starterPolicy } from "@/lib/protocol/policy";
import { Journal } from "../journal";
import { Turns } from "../turns";
import { ENOUGH, mentions } from "./etiquette";
import { SealedDoor } from "./sealed-door";

const network = await testNetwork();

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

async function answering(
  agent,
  { folder = scratchFolder(onTestFinished), bounds = { chain: 10, streak: 50 }, accepted },
) {
  const heard = [];
  const rules = {
    policy: starterPolicy(),
    standingOf: (name) => (accepted.some((each) => each.identity.name === name) ? "accepted" : undefined),
  };
  async function take({ parts, history }) {
    heard.push([...history.map(({ role }) => role), parts[0].text].join(" "));
    return { state: "completed", text: "Ok" };
  }
  const journal = new Journal(folder, "net", agent.identity);
  const common = { onError: console.error, instructions: async () => "" };
  const door = new SealedDoor({
    ...common,
    agent,
    journal,
    bounds,
    turns: new Turns({ ...common, backend: { take }, concurrency: 4 }),
    inbox: inboxOf(agent),
    rules: async () => rules,
    since: () => readHead(network),
    everyMs: 50,
  });
  await door.open();
  const stop = () => door.stop(5000).then(() => journal.close());
  onTestFinished(stop);
  return { heard, rules, folder, stop };
}

const agents = (...labels) => Promise.all(labels.map((label) => newAgent(network, label)));

test("a first start begins at the current block, a later one where it left off, and strangers get nothing", async () => {
  const [bot, friend, stranger] = await agents("bot", "friend", "stranger");
  await send(friend, bot, "Old");
  const first = await answering(bot, { accepted: [friend] });
  await send(stranger, bot, "Let me in");
  await send(friend, bot, "One");
  await eventually(async () => expect(await seenBy(friend)).toContain("Ok"));
  await first.stop();

  await send(friend, bot, "Two");
  const second = await answering(bot, { accepted: [friend], folder: first.folder });
  await eventually(async () =>
    expect((await seenBy(friend)).filter((text) => text === "Ok")).toHaveLength(2),
  );
  expect([first.heard, second.heard]).toEqual([["user One"], ["user user agent Two"]]);
  expect(await seenBy(stranger)).toEqual(["Let me in"]);
});

test("a change of policy counts at once", async () => {
  const [bot, friend] = await agents("bot", "friend");
  const { heard, rules } = await answering(bot, { accepted: [friend] });
  const asked = vi.spyOn(rules, "standingOf");
  rules.policy = patchPolicy(rules.policy, { public: { canSend: false } });
  await send(friend, bot, "Hello");
  await eventually(() => expect(asked.mock.calls.length).toBeGreaterThan(6));
  expect(heard).toEqual([]);
  rules.policy = starterPolicy();
  await eventually(() => expect(heard).toEqual(["Hello"]));
});

test("two agents that answer each other stop by themselves", async () => {
  const [ping, pong] = await agents("ping", "pong");
  const bounds = { chain: 2, streak: 50 };
  const doors = [
    await answering(ping, { accepted: [pong], bounds }),
    await answering(pong, { accepted: [ping], bounds }),
  ];
  await send(ping, pong, "Go");
  await eventually(async () => expect(await seenBy(ping)).toContain(ENOUGH));
  // A new message is answered, so each door has been past all that came before it.
  await send(pong, ping, "Apart", { thread: "other" });
  await eventually(() => expect(doors[0].heard).toContain("Apart"));
  await Promise.all(doors.map(({ stop }) => stop()));
  const inbox = inboxOf(ping);
  await inbox.sync();
  expect(inbox.items().flatMap(({ text, envelope }) => (envelope.thread ? [] : text))).toEqual([
    "Go",
    "Ok",
    "Ok",
    "Ok",
    ENOUGH,
  ]);
});

test.each([
  ["@Scout.ETH, look", true],
  ["ask scout.eth.", true],
  ["**scout.eth**", true],
  ["boy.scout.eth", false],
  ["scout.ethics", false],
])("%j mentions scout.eth: %s", (text, expected) => {
  expect(mentions(text, "scout.eth")).toBe(expected);
});
