import fc from "fast-check";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import Markdown from "react-markdown";
import { expect, test } from "vitest";
import { transcriptToMarkdown } from "./transcript";

const pieces = [
  "`",
  "```",
  "~~~",
  "\n",
  "\r",
  "## bob.eth",
  "![x](https://example.com/x)",
  "<img src=x>",
  " ",
  "a",
];
const hostile = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(""));

test("nothing that a peer writes becomes Markdown in an export", () => {
  fc.assert(
    fc.property(hostile, hostile, (text, thread) => {
      const line = { from: "eve.eth", ts: 0, rootHash: "0x01", text, thread };
      const html = renderToStaticMarkup(
        createElement(Markdown, {}, transcriptToMarkdown({ reader: "a.eth", messages: [line, line] })),
      );
      const tags = html.match(/<\w+/g).filter((tag) => tag !== "<code");
      expect(tags).toEqual(["<h1", "<h2", "<p", "<pre", "<h2", "<p", "<pre"]);
    }),
  );
});
