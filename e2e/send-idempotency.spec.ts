import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";

test("50 kills of send at random moments, each followed by the same command, deliver each message once", async ({
  workspace,
  hermes,
}) => {
  test.setTimeout(400_000);
  const [from, to] = await Promise.all(
    ["killed.eth", "counter.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const started = Date.now();
  const texts = ["Timing"];
  const roots = [await from.send(to.name, texts[0])];
  let duration = Date.now() - started;
  // The first part of a run is only Node loading the program.
  const moments = fc.sample(fc.noBias(fc.integer({ min: 40, max: 95 })), { seed: 1, numRuns: 200 });
  for (let kills = 0; kills < 50; ) {
    texts.push(`Message ${texts.length}`);
    const args = [
      "send",
      "--key",
      from.key,
      to.name,
      texts.at(-1),
      ...(texts.length % 2 ? [] : ["--id", texts.at(-1)]),
    ];
    const { child, ended } = workspace.spawn(args);
    await Promise.race([ended, sleep((duration * moments[texts.length % moments.length]) / 100)]);
    child.kill("SIGKILL");
    const { stdout } = await ended;
    // A command that has printed its root has done its work.
    if (stdout === "") kills++;
    // The machine is less busy than when the first run was timed, so the kills must come sooner.
    else duration *= 0.85;
    roots.push(stdout.trim() || (await workspace.runOk(args)));
  }
  const received = await to.inbox();
  expect(received.map(({ text }) => text)).toEqual(texts);
  expect(received.map(({ rootHash }) => rootHash)).toEqual(roots);
});

test("an id gives the first root, from the command and from the SDK", async ({ workspace, hermes }) => {
  const { key, name, send, inbox } = await workspace.createAgent("repeater.eth", hermes);
  const roots = await Promise.all([1, 2, 3].map(() => send(name, "Command", "--id", "job-1")));
  expect(new Set(roots).size).toBe(1);
  const clash = await workspace.run(["send", "--key", key, name, "Other", "--id", "job-1"]);
  expect([clash.code, clash.stderr]).toEqual([1, expect.stringContaining("used for another message")]);
  const fromSdk = async () => (await Hermes.open(key)).send(name, "SDK", { id: "job-2" });
  expect(await fromSdk()).toEqual(await fromSdk());
  expect((await inbox()).map(({ text }) => text)).toEqual(["Command", "SDK"]);
});
