import { expect, test } from "vitest";
import { mustRunInOrder } from "./writes";

test("a retirement is ordered with its agent's removal from a biome, and with no other member's", () => {
  const retire = { kind: "retire", agent: "ant.eth" };
  const removal = (member) => ({
    kind: "change-biome",
    name: "den.zoo.eth",
    agent: "zoo.eth",
    change: { remove: [member] },
  });
  expect(mustRunInOrder(removal("ant.eth"), retire)).toBe(true);
  expect(mustRunInOrder(removal("bee.eth"), retire)).toBe(false);
});
