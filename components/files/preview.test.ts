import { expect, test } from "vitest";
import { fileFromBytes } from "@/lib/client/files/file-source";
import { previewKindOf, readPreview } from "./preview";

const preview = (text, name = "a.csv") => readPreview(fileFromBytes(name, undefined, Buffer.from(text)));
const ROWS = [
  ["city", "note"],
  ["Oslo", "cold, dark"],
  ["Lima", "mild"],
];

test.each([
  'city,note\r\nOslo,"cold, dark"\nLima,mild\r\n',
  'city,note\nOslo,"cold, dark"\nLima,mild\n',
  "\uFEFFcity;note\r\n\r\nOslo;cold, dark\r\n;\r\nLima;mild",
  "sep=|\ncity|note\nOslo|cold, dark\nLima|mild",
  "Weather\n\ncity\tnote\nOslo\tcold, dark\nLima \t mild",
  'Weather,\ncity, note\nOslo,"cold, dark"\nLima, mild',
])("%j is the same table", async (text) => expect((await preview(text)).table.rows).toEqual(ROWS));

test("a long file is cut between characters, and says so", async () => {
  const { text, isPartial } = await preview("語".repeat(100_000), "a.txt");
  expect([/^語+$/.test(text), isPartial]).toEqual([true, true]);
});

test("only a raster image is shown as an image", () => {
  const kinds = ["image/png", "image/svg+xml", "text/html", "application/pdf"].map((mediaType) =>
    previewKindOf({ name: "a", mediaType }),
  );
  expect(kinds).toEqual(["image", "text", "text", undefined]);
});
