import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { withLastKnownFallback } from "./last-known";
import { ChainOutageDetector } from "./outage-detector";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const TROUBLES = {
  frozen: () => new Promise(() => {}),
  refusing: () => Promise.reject(new Error("Connection refused")),
};

/** A mock chain where `owner` owns every name. `trouble` hits every call, `lookUpTrouble` only look-ups. */
async function setUp() {
  const chain = { owner: "alice" };
  const detector = new ChainOutageDetector({ client: { request: async () => chain.trouble?.() ?? "0x1" } });
  const lookUpOwner = withLastKnownFallback(async () => {
    const { owner } = chain;
    await (chain.trouble ?? chain.lookUpTrouble)?.();
    return { owner };
  }, detector);
  /** Returns the state of a look-up after `ms`. */
  async function ownerAfter(ms, name = "a.eth") {
    let outcome = "waiting";
    lookUpOwner(name).then(
      ({ owner }) => (outcome = owner),
      ({ message }) => (outcome = message),
    );
    await vi.advanceTimersByTimeAsync(ms);
    return outcome;
  }
  expect(await ownerAfter(0)).toBe("alice");
  return { chain, ownerAfter };
}

test.each(Object.keys(TROUBLES))("the last known owner is used until a %s chain recovers", async (kind) => {
  const { chain, ownerAfter } = await setUp();
  chain.trouble = TROUBLES[kind];
  expect(await ownerAfter(2500)).toBe("alice");
  expect(await ownerAfter(0)).toBe("alice");
  expect(await ownerAfter(0, "unknown.eth")).toBe("The chain does not answer.");

  Object.assign(chain, { trouble: undefined, owner: "bob" });
  await vi.advanceTimersByTimeAsync(500);
  expect(await ownerAfter(0)).toBe("bob");
});

test("a slow or failed look-up on a chain that answers never returns the previous owner", async () => {
  const { chain, ownerAfter } = await setUp();
  Object.assign(chain, { owner: "bob", lookUpTrouble: TROUBLES.refusing });
  expect(await ownerAfter(0)).toBe("Connection refused");
  chain.lookUpTrouble = () => pause(8000);
  expect(await ownerAfter(8000)).toBe("bob");
});

test("a delayed result does not restore the previous owner", async () => {
  const { chain, ownerAfter } = await setUp();
  chain.lookUpTrouble = () => pause(5000);
  expect(await ownerAfter(1000)).toBe("waiting");
  Object.assign(chain, { owner: "bob", lookUpTrouble: undefined });
  expect(await ownerAfter(5000)).toBe("bob");
  chain.trouble = TROUBLES.refusing;
  expect(await ownerAfter(0)).toBe("bob");
});

test("look-ups fail closed after a day-long chain outage", async () => {
  const { chain, ownerAfter } = await setUp();
  chain.trouble = TROUBLES.refusing;
  vi.setSystemTime(Date.now() + 24 * 3_600_000 + 1);
  expect(await ownerAfter(0)).toBe("The chain does not answer.");
});
