import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { send } from "@/lib/client/agents.fixture";
import { EventHub } from "@/lib/client/events/event-hub";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { sleep } from "@/lib/network/retry";
import { agentsOn, eventually, receives, testConsole, testRunner } from "./runner.fixture";

const network = await startTestNetwork();

function openHub(agent, tickMs) {
  const events = new EventHub(tickMs);
  events.dispatch({ type: "open", agents: [agent.name] });
  onTestFinished(() => events.dispatch({ type: "closed" }));
  return events;
}

test("with a stream open, an idle runner asks nothing, and each event brings its own work", async () => {
  const [[agent, sender], hermes] = await Promise.all([agentsOn(network, "idle", "sender"), testConsole()]);
  const events = openHub(agent, 3_600_000);
  const runner = await testRunner(hermes, agent, { events });
  const [task] = await Promise.all([hermes.give("Task"), send(sender, agent, "Message")]);
  events.dispatch({ type: "queued", agent: agent.name });
  events.dispatch({ type: "block" });
  await eventually(() => expect(runner.strangers).toHaveLength(1));
  await eventually(async () => expect((await hermes.task(task)).reply).toBe("Re: Task"));

  await hermes.setConsent(agent, sender.name, "accepted");
  events.dispatch({ type: "settings", agent: agent.name });
  await receives(sender, ["Re: Message"]);
  // Polling, it would make a request at least every 120 ms.
  await eventually(async () => {
    const before = runner.session.requests.length;
    await sleep(600);
    expect(runner.session.requests.length).toBe(before);
  });
});

test.each([1, 2])(
  "events that are lost, late or repeated, and a stream that is cut, lose and double nothing (%i)",
  async (seed) => {
    const [[agent, sender], hermes] = await Promise.all([agentsOn(network, "busy", "sender"), testConsole()]);
    const events = openHub(agent, 700);
    const runner = await testRunner(hermes, agent, { events, allow: [sender.name] });
    const step = fc.record({
      isTask: fc.boolean(),
      delays: fc.array(fc.nat(300), { maxLength: 3 }),
      stream: fc.constantFrom(undefined, { type: "closed" }, { type: "open", agents: [agent.name] }),
    });
    const [tasks, messages] = [new Map(), []];
    for (const [index, { isTask, delays, stream }] of fc.sample(step, { seed, numRuns: 14 }).entries()) {
      if (stream) events.dispatch(stream);
      const text = `${index}`;
      if (isTask) tasks.set(await hermes.give(text), text);
      else await send(sender, agent, messages[messages.push(text) - 1]);
      for (const delay of delays)
        setTimeout(
          events.dispatch,
          delay,
          isTask ? { type: "queued", agent: agent.name } : { type: "block" },
        );
    }
    await receives(
      sender,
      messages.map((text) => `Re: ${text}`),
    );
    for (const [id, text] of tasks)
      await eventually(async () => expect((await hermes.task(id)).reply).toBe(`Re: ${text}`));
    expect(runner.texts().sort()).toEqual([...tasks.values(), ...messages].sort());
  },
);
