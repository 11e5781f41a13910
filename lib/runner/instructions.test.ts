import { expect, test } from "vitest";
import { httpError, interceptAgent, newAgent } from "@/lib/client/agents.fixture";
import { animaTarget, publishInstructionsSteps } from "@/lib/client/record-queue/publish-instructions";
import { runSteps } from "@/lib/client/steps";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { createInstructionsReader } from "./instructions";

const network = await startTestNetwork();

test("while the chain does not answer, the last Anima is used, and the owner is notified once", async () => {
  const agent = await newAgent(network, "bot");
  const publish = (text) => runSteps(publishInstructionsSteps(animaTarget(agent), agent.owner, text));
  await publish("Be brief.");
  let down = false;
  const notices = [];
  const read = createInstructionsReader(
    interceptAgent(agent, () => (down ? Promise.reject(httpError(503)) : undefined)),
    (text) => notices.push(text),
  );
  const brief = { text: "Be brief.", anima: 1 };
  expect(await read()).toEqual(brief);
  down = true;
  await publish("Be kind.");
  expect([await read(), await read(), notices.length]).toEqual([brief, brief, 1]);
  down = false;
  await expect.poll(read, { timeout: 20_000 }).toEqual({ text: "Be kind.", anima: 2 });
});
