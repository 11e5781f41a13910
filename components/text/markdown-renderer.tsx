import type { ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";

function OutsideLink({ href, children }: { href?: unknown; children?: ReactNode }) {
  // Only absolute links: a peer's text must not pose as one of the dashboard's own controls.
  if (typeof href !== "string" || !/^(https?|mailto):/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

const components: Components = {
  a: OutsideLink,
  // Loading an image would tell its host who read the message, and when.
  img: ({ src, alt }) => <OutsideLink href={src}>Image{alt ? `: ${alt}` : ""}</OutsideLink>,
};

const DEEPEST_NESTING = 32;

type Tree = { children?: Tree[] };

function assertShallow({ children = [] }: Tree, depth = 0): void {
  if (depth > DEEPEST_NESTING) throw new RangeError("The Markdown is nested too deeply.");
  for (const child of children) assertShallow(child, depth + 1);
}

const remarkPlugins = [() => (tree: Tree) => assertShallow(tree), remarkGfm, remarkBreaks];

export default function MarkdownRenderer({ text, fallback }: { text: string; fallback: ReactNode }) {
  try {
    // Called as a function, which it is, so that a thousand nested quotes end here and not in React.
    return ReactMarkdown({ remarkPlugins, components, children: text });
  } catch {
    return fallback;
  }
}
