import fc from "fast-check";
import { expect, test } from "vitest";
import { parseBody, previewOf } from "./body";

test("leads a JSON body with its kind and text", () => {
  expect(parseBody('{"kind":"request","markdown":"# Go"}')).toMatchObject({ kind: "request", text: "# Go" });
  expect(parseBody('{"kind":7,"text":{}}')).toEqual({ json: { kind: 7, text: {} } });
});

test.each(["42", "[a link](https://example.org)", "{not json"])("leaves %s as text", (text) => {
  expect(parseBody(text)).toEqual({ text });
});

test.each([
  ["# Ship it?\n\n**now**", "Ship it? now"],
  ['{"kind":"stage"}', "stage"],
  ["[1]", "Data"],
  [" ", "Empty message"],
])("previews %j", (body, preview) => {
  expect(previewOf(body)).toBe(preview);
});

test("always has something to preview", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json()), (body) => void expect(previewOf(body)).not.toBe("")),
  );
});
