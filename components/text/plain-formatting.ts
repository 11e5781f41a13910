// Markdown mistakes ordinary text for formatting: `2*3*4`, `__init__.py`, `C:\_x`, `[todo]: tomorrow`. This
// remark plugin keeps only unambiguous formatting, and restores the rest as it was typed.

/** The mdast node fields that this plugin uses. */
export type MarkdownNode = {
  type: string;
  children?: MarkdownNode[];
  position?: { start: { offset?: number }; end: { offset?: number } };
  value?: string;
  url?: string;
  title?: string | null;
  alt?: string | null;
  meta?: string | null;
  data?: object;
};

/** These micromark constructs hide or change characters with no visible sign of formatting. */
const DISABLED = [
  "characterEscape",
  "characterReference",
  "codeIndented",
  "definition",
  "gfmFootnoteCall",
  "gfmFootnoteDefinition",
  "gfmPotentialFootnoteCall",
  "hardBreakEscape",
  "htmlFlow",
  "htmlText",
  "setextUnderline",
  "tasklistCheck",
];

/** Only absolute URLs become links, so that a sender's text cannot pose as a dashboard control. */
export const isOutsideUrl = (url: string): boolean => /^(https?|mailto):/i.test(url);

const startOf = ({ position }: MarkdownNode): number => position?.start.offset ?? 0;
const endOf = ({ position }: MarkdownNode): number => position?.end.offset ?? 0;
const sourceOf = (node: MarkdownNode, source: string): string => source.slice(startOf(node), endOf(node));
const lineStartOf = (node: MarkdownNode, source: string): number =>
  source.lastIndexOf("\n", startOf(node)) + 1;
const text = (value: string): MarkdownNode => ({ type: "text", value });

export function plainFormatting(this: { data(): object }) {
  const data: { micromarkExtensions?: unknown[] } = this.data();
  data.micromarkExtensions = [...(data.micromarkExtensions ?? []), { disable: { null: DISABLED } }];
  return (tree: MarkdownNode, file: { toString(): string }): void => {
    const source = file.toString();
    const blocks = tree.children ?? [];
    const isPlain = blocks.map((block, index) =>
      isPlainTopBlock(block, blocks[index - 1], blocks[index + 1], source),
    );
    tree.children = blocks.flatMap((block, index) => {
      if (isPlain[index]) return restoreInline(block, source);
      if (isPlain[index - 1] === false) return [];
      const next = isPlain.indexOf(true, index);
      const last = blocks.at(next < 0 ? -1 : next - 1) ?? block;
      const hChildren = [text(source.slice(lineStartOf(block, source), endOf(last)))];
      return { type: "verbatim", data: { hName: "p", hProperties: { className: "verbatim" }, hChildren } };
    });
  };
}

function isPlainTopBlock(
  block: MarkdownNode,
  before: MarkdownNode | undefined,
  after: MarkdownNode | undefined,
  source: string,
): boolean {
  const lines = source.slice(lineStartOf(block, source), endOf(block));
  // Indented text is code or data, whose indentation matters.
  if ((block.type === "paragraph" ? /^( {2}|\t)/m : /^( {4}|\t)/).test(lines)) return false;
  const touching = [
    before && !/\n\s*\n/.test(source.slice(endOf(before), startOf(block))) ? before : [],
    after && !/\n\s*\n/.test(source.slice(endOf(block), startOf(after))) ? after : [],
  ].flat();
  if (block.type === "thematicBreak") return Boolean(before && after) && touching.length === 0;
  const isInDiff = block.type === "list" && touching.some((other) => source[startOf(other)] === "+");
  return !isInDiff && isPlainBlock(block, source);
}

function isPlainBlock(node: MarkdownNode, source: string): boolean {
  const { type, children = [] } = node;
  const typed = sourceOf(node, source);
  const hasPlainChildren = () =>
    children.length > 0 && children.every((child) => isPlainBlock(child, source));
  switch (type) {
    case "paragraph":
      return true;
    case "heading":
      return children.length > 0 && !/\s#+$/.test(typed.trimEnd());
    case "code":
      return !node.meta && Boolean(node.value?.trim()) && (typed.startsWith("`") || typed.endsWith("~~~"));
    case "blockquote":
      return !/^[ \t>]*>[^\s]/m.test(typed) && hasPlainChildren();
    case "list":
      return hasPlainChildren();
    case "listItem":
      return /^([-*]|0[.)]|[1-9]\d*[.)])/.test(typed) && hasPlainChildren();
    case "table":
      // The parser would drop cells beyond the header's column count.
      return children.every((row) => (row.children?.length ?? 0) <= (children[0]?.children?.length ?? 0));
    default:
      return false;
  }
}

function restoreInline(node: MarkdownNode, source: string): MarkdownNode[] {
  const typed = sourceOf(node, source);
  const { type, url = "", value = "" } = node;
  node.children &&= node.children.flatMap((child) => restoreInline(child, source));
  switch (type) {
    case "text":
      if (/ {2}|\t/.test(value)) node.data = { hName: "span", hProperties: { className: "verbatim" } };
      return [node];
    case "listItem": {
      // Keep the typed numbers, since a browser would renumber the items consecutively.
      const [number] = /^\d+/.exec(typed) ?? [];
      return [number ? { ...node, data: { hProperties: { value: number } } } : node];
    }
    case "emphasis":
    case "strong":
    case "delete": {
      const marker = typed.slice(0, type === "emphasis" ? 1 : 2);
      return isPlainEmphasis(node, marker, source)
        ? [node]
        : [text(marker), ...(node.children ?? []), text(marker)];
    }
    case "inlineCode":
      return [value.trim() && typed.includes(value) ? node : text(typed)];
    case "link":
      if (typed.startsWith("<")) return [text("<"), node, text(">")];
      if (!typed.startsWith("[")) return [node];
      return [
        isOutsideUrl(url) && /^\[\s*[^\s\]]/.test(typed) && typed.endsWith(`](${url})`) ? node : text(typed),
      ];
    case "image":
      return [isOutsideUrl(url) && typed === `![${node.alt}](${url})` ? node : text(typed)];
    default:
      return [node];
  }
}

/** Scripts in which a word need not have spaces around it. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}\uff00-\uffef`;
const OPENS = new RegExp(String.raw`(^|[\s(\["'“‘«¿¡—–|${UNSPACED}])[*_~]*$`, "u");
const CLOSES = new RegExp(
  String.raw`^[*_~]*($|[\s—–|’'${UNSPACED}]|[)\]"”».,:;!?…-]+[*_~]*($|[\s|\]]|\())`,
  "u",
);
const CONTEXT = 12;

/** Whether the markers surround whole words, and are not part of a formula, path or identifier. */
function isPlainEmphasis(node: MarkdownNode, marker: string, source: string): boolean {
  const [start, end] = [startOf(node), endOf(node)];
  const inner = source.slice(start + marker.length, end - marker.length);
  return (
    marker !== "__" &&
    /[\p{L}\p{N}]/u.test(inner) &&
    !/^[./\\]|[/\\]$/.test(inner) &&
    OPENS.test(source.slice(Math.max(0, start - CONTEXT), start)) &&
    CLOSES.test(source.slice(end, end + CONTEXT))
  );
}
