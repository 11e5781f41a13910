import { expect, test } from "vitest";
import { decodeUtf8File } from "./text";

const saved = (text, encoding) => decodeUtf8File(".env", Buffer.from(text, encoding));

test("UTF-8 is read with or without a byte order mark, and other encodings are refused", () => {
  expect([saved("A=Café", "utf8"), saved("\ufeffA=Café", "utf8")]).toEqual(["A=Café", "A=Café"]);
  expect(() => saved("\ufeffA=1", "utf16le")).toThrow(".env is not in UTF-8");
  expect(() => saved("A=Café", "latin1")).toThrow(".env is not in UTF-8");
});
