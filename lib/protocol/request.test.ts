import fc from "fast-check";
import { expect, test } from "vitest";
import { mentionsAll } from "./mentions";
import { escapeBodyLookalike, formatBody, parseBody } from "./request";
import { readTeam } from "./team";

const anyText = fc.string({ unit: "binary" });

test("any markdown survives in a body, and no reply can pass for one", () => {
  fc.assert(
    fc.property(fc.constantFrom("request", "final-response", "cancel"), anyText, (kind, markdown) => {
      const text = formatBody({ kind, requestId: "id", markdown });
      expect(parseBody(text)).toEqual({ kind, requestId: "id", markdown });
      expect(parseBody(escapeBodyLookalike(text))).toBeUndefined();
    }),
  );
});

test("a member of any wrong type hides nothing else, and fails closed where it limits something", () => {
  fc.assert(
    fc.property(
      fc.constantFrom("deadline", "parent", "depth", "to", "teams", "other"),
      fc.jsonValue(),
      (key, value) => {
        const text = JSON.stringify({ kind: "request", requestId: "id", markdown: "Hi", [key]: value });
        expect(parseBody(text)).toMatchObject({ markdown: "Hi" });
      },
    ),
  );
  expect(parseBody('{"kind":"request","requestId":"a","markdown":"","reach":"all"}').reach).toEqual([]);
  expect(parseBody('{"kind":"final-response","requestId":"a","markdown":"","state":"odd"}').state).toBe(
    "failed",
  );
});

test.each([
  ["@all hello", true],
  ["Ready, @ALL?", true],
  ["请@all回答", true],
  ["me@all", false],
  ["@all.eth", false],
  ["@allison", false],
])("%s mentions everyone: %s", (text, expected) => expect(mentionsAll(text)).toBe(expected));

test("a biome is a team only if its lead is a member", () => {
  const withRule = (team) => readTeam({ rules: { team }, members: [{ ens: "lead.eth" }] });
  expect(withRule({ lead: "lead.eth" })).toEqual({ lead: "lead.eth", mode: "quorum", deadline: 120 });
  const invalid = [{ lead: "gone.eth" }, { lead: "lead.eth", mode: "vote" }, "red", undefined];
  expect(invalid.map(withRule)).toEqual(invalid.map(() => undefined));
});
