import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { CHAT_SERVICES } from "@/lib/api/home-channel";
import { ensureEndpointRow } from "../agents/endpoints";
import { homeChannelFromSettings } from "../config/home-channel";
import { parseSettings } from "../config/settings";
import { claim, OWNER, report, submitText, testLog } from "../tasks/task-log.fixture";
import { BOT_TOKEN, chatService } from "./chat.fixture";
import { formatForChat } from "./chat-apis";
import { HomeChannels } from "./home-channels";
import { createNotificationWorker } from "./notification-worker";

const AGENT = { id: OWNER.endpointId, name: "scout.eth" };

async function withHomeChannel(service, changes = {}) {
  const [{ log, db, clock }, chat] = await Promise.all([testLog(), chatService(service)]);
  clock.now = Date.now();
  const homeChannels = new HomeChannels({
    db,
    secret: "s",
    egress: { allowPrivate: true },
    apis: { [service]: chat.url },
  });
  await ensureEndpointRow(db, AGENT);
  await homeChannels.update(AGENT, () => ({
    service,
    chat: "42",
    token: BOT_TOKEN,
    url: chat.url,
    exchanges: true,
    ...changes,
  }));
  const worker = createNotificationWorker(log, {
    homeChannels,
    publicUrl: "http://console",
    onError: expect.unreachable,
  });
  onTestFinished(() => worker.stop());
  async function after(seconds) {
    for (let passed = 0; passed <= seconds; passed++) {
      clock.now += passed > 0 ? 1000 : 0;
      for (let look = 0; look < 2; look++) await worker.startDue().then(() => worker.idle());
    }
    return chat.texts;
  }
  return { log, db, chat, homeChannels, after };
}

describe.each(CHAT_SERVICES)("%s", (service) => {
  test("gets notices in order and after its retry delay, and blocks no task", async () => {
    const { log, chat, after } = await withHomeChannel(service);
    chat.limited = true;
    await submitText(log, "Question");
    expect(await after(0)).toEqual([]);
    const [turn] = await claim(log);
    await report(log, turn, 1, { type: "finish", state: "completed", text: "Answer" });
    chat.limited = false;
    expect(await after(6)).toEqual([]);
    expect(await after(1)).toEqual(["local → scout.eth\nQuestion"]);
    expect(await after(5)).toEqual(["local → scout.eth\nQuestion", "scout.eth → local\nAnswer"]);
  });

  test("gets a long text cut to its limit, with no ping and no secret", async () => {
    const { log, chat, after } = await withHomeChannel(service);
    await submitText(log, `@everyone <!channel> <@U1> password=hunter2 ${"é😀 ".repeat(5000)}`);
    const [text] = await after(0);
    expect(text).toMatch(/^A task is waiting for you: http:\/\/console\/tasks\/.*\[cut short\]$/s);
    expect(text).not.toMatch(service === "slack" ? /@\w|hunter2|</ : /@\w|hunter2/);
    if (service === "discord") expect(chat.requests[0].json.allowed_mentions).toEqual({ parse: [] });
  });

  test("refuses a wrong chat, which is shown and not tried again", async () => {
    const { log, db, chat, homeChannels, after } = await withHomeChannel(service, { chat: "43" });
    await submitText(log, "Question");
    await after(5);
    expect(chat.requests).toHaveLength(1);
    expect((await homeChannels.read(AGENT)).error).toMatch(
      /said: .*(not.found|Unknown Channel|Failed to send)/,
    );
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
        const fitted = formatForChat(service, each);
        return (
          fitted.isWellFormed() && (service === "signal" ? Buffer.byteLength(fitted) : fitted.length) <= limit
        );
      }),
      { numRuns: 25 },
    );
  });
});

test("without exchanges, a chat is notified only of waiting tasks", async () => {
  const { log, after } = await withHomeChannel("telegram", { exchanges: false });
  const { task } = await submitText(log, "Private question");
  await after(0);
  await log.change(task.id, (change) => change.cancel("operator"));
  expect(await after(5)).toEqual([
    `A task is waiting for you: http://console/tasks/${task.id}\nlocal → scout.eth`,
  ]);
});

test("the first channel in the settings wins, and needs its token", () => {
  const both = { SLACK_HOME_CHANNEL: "C1", SLACK_BOT_TOKEN: "s", DISCORD_HOME_CHANNEL: "7" };
  expect(() => parseSettings(both)).toThrow("DISCORD_BOT_TOKEN: the home channel needs it");
  expect(homeChannelFromSettings(parseSettings({ ...both, DISCORD_BOT_TOKEN: "d" }))).toMatchObject({
    service: "discord",
    chat: "7",
    token: "d",
  });
});

test("a caller's text is not markup in Discord", () => {
  expect(formatForChat("discord", "# [Open](https://a.example) **now**")).toBe(
    String.raw`\# \[Open\](https://a.example) \*\*now\*\*`,
  );
});
