import fc from "fast-check";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import { InvalidNameError, parseName, parseNameOrLabel, tryNormalizeName } from "./names";
import { parseInboxRecord } from "./records";
import { vectors } from "./vectors.fixture";

test.each(vectors.nodes.cases)(
  "normalises '$name' before hashing",
  ({ name, normalized, normalizedNode }) => {
    expect(tryNormalizeName(name)).toBe(normalized || undefined);
    if (normalized) expect(namehash(parseName(name))).toBe(normalizedNode);
  },
);

test.each([
  [" Bob.ETH ", "bob.eth"],
  ["@bob.eth", "bob.eth"],
  ["\u00a0bob.eth\n", "bob.eth"],
  ["cafe\u0301.eth", "caf\u00e9.eth"],
])("normalises %j", (typed, name) => {
  expect(parseName(typed)).toBe(name);
});

test("completes a bare label", () => {
  expect(parseNameOrLabel("Bob")).toBe("bob.eth");
  expect(parseNameOrLabel("scout", "bob.eth")).toBe("scout.bob.eth");
  expect(parseNameOrLabel("bob.box")).toBe("bob.box");
  expect(() => parseNameOrLabel("a".repeat(253))).toThrow("at most 255 characters, its ending included");
});

test.each([
  ["", "Enter a name"],
  ["john smith", /^"john smith" is not a valid ENS name: a name cannot have spaces. Use a hyphen instead.$/],
  ["bob!.eth", /cannot have “!”.$/],
  ["bob..eth", "each dot needs something"],
  ["bob_smith.eth", "underscore can come only at the start"],
  ["ab--c.eth", "cannot both be hyphens"],
  ["b\u043eb.eth", "mixes alphabets"],
  [`${"漢".repeat(100)}.eth`, "at most 255 bytes"],
  ["a".repeat(300), "at most 255"],
])("says what is wrong with a bad name (%#)", (typed, message) => {
  expect(() => parseName(typed)).toThrow(message);
});

test("any input normalises idempotently or throws InvalidNameError", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: "grapheme" }), fc.domain()), (typed) => {
      let name: string;
      try {
        name = parseName(typed);
      } catch (error) {
        expect(error).toBeInstanceOf(InvalidNameError);
        return;
      }
      expect(parseName(name)).toBe(name);
    }),
  );
});

test("reads both forms of the inbox record", () => {
  const contract = vectors.about.inboxContract;
  expect(parseInboxRecord(`${contract}:Alice.eth`)).toEqual({ contract, name: "alice.eth" });
  expect(parseInboxRecord(contract)).toEqual({ contract });
  expect(parseInboxRecord("nonsense")).toBeUndefined();
});
