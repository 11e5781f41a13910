import type { ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";
import { findSearchMatches } from "@/lib/client/conversations/search";
import { splitAtMatches, VerbatimText } from "./highlight";
import { isExternalUrl, type MarkdownNode, remarkKeepLiteralText } from "./remark-keep-literal-text";

function ExternalLink({ href, children }: { href?: unknown; children?: ReactNode }) {
  if (typeof href !== "string" || !isExternalUrl(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

const components: Components = {
  a: ExternalLink,
  // Loading an image would tell its host who read the message, and when.
  img: ({ src, alt }) => <ExternalLink href={src}>Image{alt ? `: ${alt}` : ""}</ExternalLink>,
  // The word after a code block's opening fence is shown, since it may not be a language at all.
  code: ({ className, children }) => (
    <>
      {className && <span className="language">{className.replace(/^language-/, "")}</span>}
      <code>{children}</code>
    </>
  ),
};

const MAX_NESTING = 32;

function assertShallow({ children = [] }: MarkdownNode, depth = 0): void {
  if (depth > MAX_NESTING) throw new RangeError("The Markdown is nested too deeply.");
  for (const child of children) assertShallow(child, depth + 1);
}

type HtmlNode = {
  type: string;
  tagName?: string;
  properties?: object;
  value?: string;
  children?: HtmlNode[];
};

/** Wraps each search match in a `mark` element, and returns the number of matches. */
function markMatches(parent: HtmlNode, search: string): number {
  let count = 0;
  parent.children &&= parent.children.flatMap((child) => {
    if (child.type !== "text") {
      count += markMatches(child, search);
      return child;
    }
    return splitAtMatches(child.value ?? "", search).map((value, index): HtmlNode => {
      const piece = { type: "text", value };
      count += index % 2;
      return index % 2 === 1
        ? { type: "element", tagName: "mark", properties: {}, children: [piece] }
        : piece;
    });
  });
  return count;
}

export function MarkdownRenderer({ text, search = "" }: { text: string; search?: string }): ReactNode {
  let marks = 0;
  const highlight = () => (tree: HtmlNode) => {
    marks = search ? markMatches(tree, search) : 0;
  };
  try {
    // Called as a plain function, so that errors from deep nesting are caught here and not in React.
    const formatted = ReactMarkdown({
      remarkPlugins: [
        () => (tree: MarkdownNode) => assertShallow(tree),
        [remarkGfm, { singleTilde: false }],
        remarkBreaks,
        remarkKeepLiteralText,
      ],
      rehypePlugins: [highlight],
      components,
      // The parser skips a byte order mark, which would shift every offset.
      children: text.replace(/^\uFEFF+/, ""),
    });
    // Use plain text if formatting hides the match, which may be in a URL or span several elements.
    if (marks > 0 || findSearchMatches(text, search).length === 0) return formatted;
  } catch {
    // Fall back to plain text.
  }
  return <VerbatimText text={text} search={search} />;
}
