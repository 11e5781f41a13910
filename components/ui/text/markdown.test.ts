import fc from "fast-check";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { MarkdownRenderer } from "./markdown-renderer";
import { FormattedBody, mayContainMarkup } from "./message-body";

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#x27": "'" };

const htmlOf = (text, search?) => renderToStaticMarkup(createElement(MarkdownRenderer, { text, search }));
const textIn = (html) => html.replace(/<[^>]*>/g, "").replace(/&(\w+|#x27);/g, (_, name) => ENTITIES[name]);
const shown = (text) => textIn(htmlOf(text));
const unspaced = (text) => text.replace(/\s/g, "");

test.each([
  "[todo]: tomorrow",
  "---",
  "2*3*4",
  "2**3**4",
  "__init__.py",
  "call __main__ first",
  "C:\\Users\\_x\\*.txt",
  "\\\\server\\share\\",
  "¯\\_(ツ)_/¯",
  "rm *.tmp *.bak and **/*.js or **/*.ts",
  "*a*.txt",
  "~5 to ~10, a~~b~~c",
  "&amp; &#65; &nbsp;",
  "<b>x</b> <!-- note -->",
  "Bob <bob@example.org>",
  "handlers[0](event) [go](javascript:alert(1)) ![a](b)",
  '[a](https://example.org "the title")',
  "[^1]: a note",
  "Title\n===",
  "---\nkey: value\n---",
  "- old\n+ new",
  ">>> 1 + 1",
  ">= 5",
  "#",
  "# Issue #",
  "42.",
  "007. Bond",
  "-",
  "```rm -rf build",
  "~~~\nwaves",
  "| a |\n|---|\n| b | c |",
  "def f():\n    return  1",
  "    # indented",
  "a  b",
])("%j is shown as it was typed", (text) => {
  expect(shown(text).replace(/\n+/g, "\n")).toBe(text);
});

test.each([
  ["**Note**: *so* _so_ ~~no~~", "<strong>Note</strong>: <em>so</em> <em>so</em> <del>no</del>"],
  ["(***both***)", "(<em><strong>both</strong></em>)"],
  ["这是**重点**内容", "<strong>重点</strong>"],
  ["## Plan", "<h2>Plan</h2>"],
  ["`a*b*c`", "<code>a*b*c</code>"],
  ["```js\nx\n```", '<span class="language">js</span><code>x\n</code>'],
  ["1. a\n5. b", '<li value="5">b</li>'],
  ["- [x] done\n  - **sub**", "<li><strong>sub</strong></li>"],
  ["> said", "<blockquote>"],
  ["a\n\n---\n\nb", "<hr/>"],
  ["|**a**|b|\n|-|-|\n|1|2|", "<th><strong>a</strong></th>"],
  ["[docs](https://example.org/a_b)", '<a href="https://example.org/a_b"'],
])("%j is rendered as formatting", (text, html) => {
  expect(htmlOf(text)).toContain(html);
});

test("a leading byte order mark drops no other character", () => {
  expect(shown("\uFEFF>= 5")).toBe(">= 5");
});

const joined = (pieces) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 14 }).map((some) => some.join(""));
const MARKS = [
  "*",
  "**",
  "_",
  "__",
  "~",
  "~~",
  "\\",
  "[",
  "]",
  "(",
  ")",
  "]: ",
  "&",
  "&lt;",
  "<",
  ">",
  "!",
  "#",
];
const LINES = [
  "\n",
  "\n\n",
  "    ",
  "- ",
  "+ ",
  "3. ",
  "> ",
  "# ",
  "---",
  "===",
  "```",
  "~~~",
  "|",
  "|-|",
  "[^a]",
];
const anyText = joined([...MARKS, ...LINES, "`", " ", " ", "a", "Zé", "7", "/", '"', "[x](https://b.org/c)"]);

test("no letter, digit or sign that is not a formatting mark ever vanishes", () => {
  const kept = (text) => [...text.replace(/[\s*_~`#>|\-:.![\]()]/g, "")];
  fc.assert(
    fc.property(anyText, (text) => {
      // A link's address and a list item's number are attributes.
      const left = kept(textIn(htmlOf(text).replace(/<(?:a href|li value)="([^"]*)"[^>]*>/g, "$1")));
      const lost = kept(text).filter((sign) => !left.includes(sign) || !left.splice(left.indexOf(sign), 1));
      expect(lost).toEqual([]);
      expect(shown(text).trim() === "").toBe(text.trim() === "");
      if (!mayContainMarkup(text)) expect(unspaced(shown(text))).toBe(unspaced(text));
    }),
    { numRuns: 1000 },
  );
});

test("marks inside a word are never formatting", () => {
  const word = fc.array(
    fc.tuple(joined(MARKS.filter((mark) => !/[ ([]/.test(mark))), fc.constantFrom("a", "7")),
  );
  fc.assert(
    fc.property(word, (parts) => {
      const text = `x${parts.flat().join("")}`;
      expect(shown(text)).toBe(text);
    }),
    { numRuns: 200 },
  );
});

test("the exact text is the body, character for character", () => {
  fc.assert(
    fc.property(fc.oneof(anyText, fc.json()), (body) => {
      fc.pre(body.trim() !== "");
      expect(textIn(renderToStaticMarkup(createElement(FormattedBody, { body, exact: true })))).toBe(body);
    }),
  );
});

test("search matches are highlighted, even where formatting would hide them", () => {
  expect(htmlOf("The **Café** is open", "cafe OPEN")).toContain(
    "<strong><mark>Café</mark></strong> is <mark>open</mark>",
  );
  expect(htmlOf("[docs](https://example.org/needle)", "needle")).toContain("/<mark>needle</mark>)");
});
