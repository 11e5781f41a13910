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
const DISABLED_CONSTRUCTS = [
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
export const isExternalUrl = (url: string): boolean => /^(https?|mailto):/i.test(url);

const startOf = ({ position }: MarkdownNode): number => position?.start.offset ?? 0;
const endOf = ({ position }: MarkdownNode): number => position?.end.offset ?? 0;
const sourceOf = (node: MarkdownNode, source: string): string => source.slice(startOf(node), endOf(node));
const lineStartOf = (node: MarkdownNode, source: string): number =>
  source.lastIndexOf("\n", startOf(node)) + 1;
const text = (value: string): MarkdownNode => ({ type: "text", value });

export function remarkKeepLiteralText(this: { data(): object }) {
  const data: { micromarkExtensions?: unknown[] } = this.data();
  data.micromarkExtensions = [
    ...(data.micromarkExtensions ?? []),
    { disable: { null: DISABLED_CONSTRUCTS } },
  ];
  return (tree: MarkdownNode, file: { toString(): string }): void => {
    const source = file.toString();
    const blocks = tree.children ?? [];
    const isUnambiguous = blocks.map((block, index) =>
      isUnambiguousTopBlock(block, blocks[index - 1], blocks[index + 1], source),
    );
    tree.children = blocks.flatMap((block, index) => {
      if (isUnambiguous[index]) return restoreInline(block, source);
      if (isUnambiguous[index - 1] === false) return [];
      const next = isUnambiguous.indexOf(true, index);
      const last = blocks.at(next < 0 ? -1 : next - 1) ?? block;
      const hChildren = [text(source.slice(lineStartOf(block, source), endOf(last)))];
      return { type: "verbatim", data: { hName: "p", hProperties: { className: "verbatim" }, hChildren } };
    });
  };
}

function isUnambiguousTopBlock(
  block: MarkdownNode,
  before: MarkdownNode | undefined,
  after: MarkdownNode | undefined,
  source: string,
): boolean {
  const lines = source.slice(lineStartOf(block, source), endOf(block));
  // Indented text is code or data, whose indentation matters.
  if ((block.type === "paragraph" ? /^( {2}|\t)/m : /^( {4}|\t)/).test(lines)) return false;
  const adjacent = [
    before && !/\n\s*\n/.test(source.slice(endOf(before), startOf(block))) ? before : [],
    after && !/\n\s*\n/.test(source.slice(endOf(block), startOf(after))) ? after : [],
  ].flat();
  if (block.type === "thematicBreak") return Boolean(before && after) && adjacent.length === 0;
  const isInDiff = block.type === "list" && adjacent.some((other) => source[startOf(other)] === "+");
  return !isInDiff && isUnambiguousBlock(block, source);
}

function isUnambiguousBlock(node: MarkdownNode, source: string): boolean {
  const { type, children = [] } = node;
  const raw = sourceOf(node, source);
  const childrenPass = () =>
    children.length > 0 && children.every((child) => isUnambiguousBlock(child, source));
  switch (type) {
    case "paragraph":
      return true;
    case "heading":
      return children.length > 0 && !/\s#+$/.test(raw.trimEnd());
    case "code":
      return !node.meta && Boolean(node.value?.trim()) && (raw.startsWith("`") || raw.endsWith("~~~"));
    case "blockquote":
      return !/^[ \t>]*>[^\s]/m.test(raw) && childrenPass();
    case "list":
      return childrenPass();
    case "listItem":
      return /^([-*]|0[.)]|[1-9]\d*[.)])/.test(raw) && childrenPass();
    case "table":
      // The parser would drop cells beyond the header's column count.
      return children.every((row) => (row.children?.length ?? 0) <= (children[0]?.children?.length ?? 0));
    default:
      return false;
  }
}

function restoreInline(node: MarkdownNode, source: string): MarkdownNode[] {
  const raw = sourceOf(node, source);
  const { type, url = "", value = "" } = node;
  node.children &&= node.children.flatMap((child) => restoreInline(child, source));
  switch (type) {
    case "text":
      if (/ {2}|\t/.test(value)) node.data = { hName: "span", hProperties: { className: "verbatim" } };
      return [node];
    case "listItem": {
      // Keep the typed numbers, since a browser would renumber the items consecutively.
      const [number] = /^\d+/.exec(raw) ?? [];
      return [number ? { ...node, data: { hProperties: { value: number } } } : node];
    }
    case "emphasis":
    case "strong":
    case "delete": {
      const marker = raw.slice(0, type === "emphasis" ? 1 : 2);
      return isUnambiguousEmphasis(node, marker, source)
        ? [node]
        : [text(marker), ...(node.children ?? []), text(marker)];
    }
    case "inlineCode":
      return [value.trim() && raw.includes(value) ? node : text(raw)];
    case "link":
      if (raw.startsWith("<")) return [text("<"), node, text(">")];
      if (!raw.startsWith("[")) return [node];
      return [
        isExternalUrl(url) && /^\[\s*[^\s\]]/.test(raw) && raw.endsWith(`](${url})`) ? node : text(raw),
      ];
    case "image":
      return [isExternalUrl(url) && raw === `![${node.alt}](${url})` ? node : text(raw)];
    default:
      return [node];
  }
}

/** Scripts in which a word need not have spaces around it. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}\uff00-\uffef`;
const BEFORE_EMPHASIS = new RegExp(String.raw`(^|[\s(\["'“‘«¿¡—–|${UNSPACED}])[*_~]*$`, "u");
const AFTER_EMPHASIS = new RegExp(
  String.raw`^[*_~]*($|[\s—–|’'${UNSPACED}]|[)\]"”».,:;!?…-]+[*_~]*($|[\s|\]]|\())`,
  "u",
);
const CONTEXT_LENGTH = 12;

/** Whether the markers surround whole words, and are not part of a formula, path or identifier. */
function isUnambiguousEmphasis(node: MarkdownNode, marker: string, source: string): boolean {
  const [start, end] = [startOf(node), endOf(node)];
  const inner = source.slice(start + marker.length, end - marker.length);
  return (
    marker !== "__" &&
    /[\p{L}\p{N}]/u.test(inner) &&
    !/^[./\\]|[/\\]$/.test(inner) &&
    BEFORE_EMPHASIS.test(source.slice(Math.max(0, start - CONTEXT_LENGTH), start)) &&
    AFTER_EMPHASIS.test(source.slice(end, end + CONTEXT_LENGTH))
  );
}
