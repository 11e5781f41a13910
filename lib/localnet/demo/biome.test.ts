import { expect, test, vi } from "vitest";
import { inboxOf, newAgent } from "@/lib/client/agents.fixture";
import { Sender } from "@/lib/client/outbox/sender";
import { startTestNetwork } from "../local-network.fixture";
import { ensureDemoBiome } from "./biome";

const network = await startTestNetwork();

test("the welcome is posted once, whether a start was interrupted before or after it", async () => {
  const owner = await newAgent(network, "host");
  const ensure = () => ensureDemoBiome({ owner, writer: owner.owner, name: `commons.${owner.name}` });
  const { send } = Sender.prototype;
  vi.spyOn(Sender.prototype, "send")
    .mockRejectedValueOnce(new Error("Before"))
    .mockImplementationOnce(async function (message) {
      await send.call(this, message);
      throw new Error("After");
    });
  await expect(ensure()).rejects.toThrow("Before");
  await expect(ensure()).rejects.toThrow("After");
  await ensure();
  const inbox = inboxOf(owner, { discover: true });
  await inbox.sync();
  expect(inbox.items().map(({ text }) => text)).toEqual([expect.stringContaining("Welcome")]);
});
