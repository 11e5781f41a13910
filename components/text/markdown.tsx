import { memo, Suspense, useState } from "react";
import { Button } from "@/components/ui/button";
import { lazily } from "@/components/ui/on-demand";
import { Verbatim } from "./highlight";

export const Renderer = lazily(async () => (await import("./markdown-renderer")).MarkdownRenderer, Verbatim);

/** Some Markdown takes quadratic time to parse, so longer texts are shown unformatted. */
const LONGEST_MARKDOWN = 20_000;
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
  const plain = <Verbatim text={text} search={search} />;
  return (
    <div className="prose" dir="auto">
      {text.length > LONGEST_MARKDOWN ? (
        <LongText key={search} text={text} search={search} />
      ) : verbatim ? (
        plain
      ) : (
        <Suspense fallback={plain}>
          <Renderer text={text} search={search} />
        </Suspense>
      )}
    </div>
  );
});

function LongText({ text, search }: Props) {
  const [open, setOpen] = useState(Boolean(search));
  return (
    <>
      <Verbatim text={open ? text : `${text.slice(0, FOLDED_LENGTH)}…`} search={search} />
      <Button size="small" onClick={() => setOpen(!open)}>
        {open ? "Show less" : `Show all ${text.length.toLocaleString("en")} characters`}
      </Button>
    </>
  );
}
