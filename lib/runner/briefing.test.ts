import { expect, test } from "vitest";
import { behind, httpError, newAgent } from "@/lib/client/agent.fixture";
import { runSteps } from "@/lib/client/steps";
import { animaOf, publishTextSteps } from "@/lib/client/texts/publish";
import { testNetwork } from "@/lib/localnet/local-network.fixture";
import { instructionsReader } from "./briefing";

const network = await testNetwork();

test("while the chain does not answer, the last Anima is used, and the owner is notified once", async () => {
  const agent = await newAgent(network, "bot");
  const publish = (text) => runSteps(publishTextSteps(animaOf(agent), agent.owner, text));
  await publish("Be brief.");
  let down = false;
  const notices = [];
  const read = instructionsReader(
    behind(agent, () => (down ? Promise.reject(httpError(503)) : undefined)),
    (text) => notices.push(text),
  );
  expect(await read()).toBe("Be brief.");
  down = true;
  await publish("Be kind.");
  expect([await read(), await read(), notices.length]).toEqual(["Be brief.", "Be brief.", 1]);
  down = false;
  await expect.poll(read, { timeout: 20_000 }).toBe("Be kind.");
});
