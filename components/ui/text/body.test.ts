import fc from "fast-check";
import { expect, test } from "vitest";
import { formatForward } from "@/lib/client/conversations/forward";
import { formatPreview, parseMessageBody } from "./body";

test("extracts the kind and text of a JSON body", () => {
  expect(parseMessageBody('{"kind":"request","markdown":"# Go"}')).toMatchObject({
    kind: "request",
    text: "# Go",
  });
});

test.each(['{"kind":7,"text":{}}', "[1, 2]", '{"kind":"sum","total":12345678901234567890}'])(
  "shows %s as it was typed",
  (text) => {
    expect(parseMessageBody(text)).toEqual({ text, verbatim: true });
  },
);

test("takes a forward's source from its first line, and parses the rest as a normal body", () => {
  const text = formatForward({ envelope: { from: "bob.eth" }, biome: "lab.eth", text: '{"kind":"go"}' });
  expect(text).toBe('Forwarded from bob.eth in lab.eth:\n\n{"kind":"go"}');
  expect(parseMessageBody(text)).toMatchObject({ source: "bob.eth in lab.eth", kind: "go" });
});

test.each(["42", "[a link](https://example.org)", "{not json"])("leaves %s as text", (text) => {
  expect(parseMessageBody(text)).toEqual({ text });
});

test.each([
  ["# Ship it?\n\n**now**", "Ship it? now"],
  ['{"kind":"stage"}', "stage"],
  ["[1]", "[1]"],
  ["2**3**4 >= `x`", "2**3**4 >= x"],
  [">>> **/*.ts", ">>> **/*.ts"],
  [" ", "Empty message"],
])("previews %j", (body, preview) => {
  expect(formatPreview(body)).toBe(preview);
});

test("never returns an empty preview", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json()), (body) => void expect(formatPreview(body)).not.toBe("")),
  );
});
