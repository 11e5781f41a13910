import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { SERVICES } from "@/lib/a2a/model/home-channel";
import { enrol } from "../a2a/endpoints";
import { parseSettings } from "../settings";
import { claim, give, OWNER, report, testLog } from "../tasks/task-log.fixture";
import { BOT_TOKEN, chatService } from "./chat.fixture";
import { Homes } from "./homes";
import { Mirror } from "./mirror";
import { fitText } from "./services";
import { homeChannelOf } from "./settings";

const AGENT = { id: OWNER.endpointId, name: "scout.eth" };

async function housed(service, changes = {}) {
  const [{ log, db, clock }, chat] = await Promise.all([testLog(), chatService(service)]);
  clock.now = Date.now();
  const homes = new Homes({ db, secret: "s", reach: { allowPrivate: true }, apis: { [service]: chat.url } });
  await enrol(db, AGENT);
  await homes.update(AGENT, () => ({
    service,
    chat: "42",
    token: BOT_TOKEN,
    url: chat.url,
    exchanges: true,
    ...changes,
  }));
  const mirror = new Mirror(log, { homes, publicUrl: "http://console", onError: expect.unreachable });
  onTestFinished(() => mirror.stop());
  async function after(seconds) {
    for (let passed = 0; passed <= seconds; passed++) {
      clock.now += passed > 0 ? 1000 : 0;
      for (let look = 0; look < 2; look++) await mirror.startDue().then(() => mirror.idle());
    }
    return chat.texts;
  }
  return { log, db, chat, homes, after };
}

describe.each(SERVICES)("%s", (service) => {
  test("gets notices in order and after its retry delay, and blocks no task", async () => {
    const { log, chat, after } = await housed(service);
    chat.limited = true;
    await give(log, "Question");
    expect(await after(0)).toEqual([]);
    const [turn] = await claim(log);
    await report(log, turn, 1, { type: "finish", state: "completed", text: "Answer" });
    chat.limited = false;
    expect(await after(6)).toEqual([]);
    expect(await after(1)).toEqual(["local → scout.eth\nQuestion"]);
    expect(await after(5)).toEqual(["local → scout.eth\nQuestion", "scout.eth → local\nAnswer"]);
  });

  test("gets a long text cut to its limit, with no ping and no secret", async () => {
    const { log, chat, after } = await housed(service);
    await give(log, `@everyone <!channel> <@U1> password=hunter2 ${"é😀 ".repeat(5000)}`);
    const [text] = await after(0);
    expect(text).toMatch(/^A task is waiting for you: http:\/\/console\/tasks\/.*\[cut short\]$/s);
    expect(text).not.toMatch(service === "slack" ? /@\w|hunter2|</ : /@\w|hunter2/);
    if (service === "discord") expect(chat.requests[0].json.allowed_mentions).toEqual({ parse: [] });
  });

  test("refuses a wrong chat, which is shown and not tried again", async () => {
    const { log, db, chat, homes, after } = await housed(service, { chat: "43" });
    await give(log, "Question");
    await after(5);
    expect(chat.requests).toHaveLength(1);
    expect((await homes.read(AGENT)).error).toMatch(/said: .*(not.found|Unknown Channel|Failed to send)/);
    expect(JSON.stringify(await db.selectFrom("home_channels").selectAll().execute())).not.toContain(
      "bot-secret",
    );
  });

  test("is never sent half a character, or more than its limit", () => {
    const text = fc
      .tuple(fc.string({ unit: "grapheme" }), fc.nat(2000))
      .map(([unit, count]) => `${unit}@<`.repeat(count));
    const limit = { telegram: 4096, discord: 2000, slack: 4000, signal: 2000 }[service];
    fc.assert(
      fc.property(text, (each) => {
        const fitted = fitText(service, each);
        return (
          fitted.isWellFormed() && (service === "signal" ? Buffer.byteLength(fitted) : fitted.length) <= limit
        );
      }),
      { numRuns: 25 },
    );
  });
});

test("without exchanges, a chat is notified only of waiting tasks", async () => {
  const { log, after } = await housed("telegram", { exchanges: false });
  const { task } = await give(log, "Private question");
  await after(0);
  await log.change(task.id, (change) => change.cancel("operator"));
  expect(await after(5)).toEqual([
    `A task is waiting for you: http://console/tasks/${task.id}\nlocal → scout.eth`,
  ]);
});

test("the first channel in the settings wins, and needs its token", () => {
  const both = { SLACK_HOME_CHANNEL: "C1", SLACK_BOT_TOKEN: "s", DISCORD_HOME_CHANNEL: "7" };
  expect(() => parseSettings(both)).toThrow("DISCORD_BOT_TOKEN: the home channel needs it");
  expect(homeChannelOf(parseSettings({ ...both, DISCORD_BOT_TOKEN: "d" }))).toMatchObject({
    service: "discord",
    chat: "7",
    token: "d",
  });
});

test("a caller's text is not markup in Discord", () => {
  expect(fitText("discord", "# [Open](https://a.example) **now**")).toBe(
    String.raw`\# \[Open\](https://a.example) \*\*now\*\*`,
  );
});
