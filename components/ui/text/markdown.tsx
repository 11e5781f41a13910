import { memo, Suspense, useState } from "react";
import { Button } from "../button";
import { lazyWithRetry } from "../lazy";
import { VerbatimText } from "./highlight";

export const LazyMarkdownRenderer = lazyWithRetry(
  async () => (await import("./markdown-renderer")).MarkdownRenderer,
  VerbatimText,
);

/** Some Markdown takes quadratic time to parse, so longer texts are shown unformatted. */
const MAX_MARKDOWN_LENGTH = 20_000;
const FOLDED_LENGTH = 2000;

type Props = {
  text: string;
  /** Words to highlight. */
  search?: string;
  /** Show every character, and format nothing. */
  verbatim?: boolean;
};

/** Renders untrusted text as Markdown, without raw HTML or remote images. */
export const Markdown = memo(function Markdown({ text, search, verbatim }: Props) {
  const plain = <VerbatimText text={text} search={search} />;
  return (
    <div className="prose" dir="auto">
      {text.length > MAX_MARKDOWN_LENGTH ? (
        <LongText key={search} text={text} search={search} />
      ) : verbatim ? (
        plain
      ) : (
        <Suspense fallback={plain}>
          <LazyMarkdownRenderer text={text} search={search} />
        </Suspense>
      )}
    </div>
  );
});

function LongText({ text, search }: Props) {
  const [open, setOpen] = useState(Boolean(search));
  return (
    <>
      <VerbatimText text={open ? text : `${text.slice(0, FOLDED_LENGTH)}…`} search={search} />
      <Button size="small" onClick={() => setOpen(!open)}>
        {open ? "Show less" : `Show all ${text.length.toLocaleString("en")} characters`}
      </Button>
    </>
  );
}
