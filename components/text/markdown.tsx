import { lazy, memo, Suspense, useState } from "react";
import { Button } from "@/components/ui/button";

const Renderer = lazy(() => import("./markdown-renderer"));

/** Some Markdown takes quadratic time to parse, so a longer text is shown as it is. */
const LONGEST_MARKDOWN = 20_000;
const FOLDED_LENGTH = 2000;

/** Text from anyone, as Markdown with no raw HTML and no remote image. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const plain = <p className="whitespace-pre-wrap">{text}</p>;
  return (
    <div className="prose" dir="auto">
      {text.length > LONGEST_MARKDOWN ? (
        <LongText text={text} />
      ) : (
        <Suspense fallback={plain}>
          <Renderer text={text} fallback={plain} />
        </Suspense>
      )}
    </div>
  );
});

function LongText({ text }: { text: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <p className="whitespace-pre-wrap">{open ? text : `${text.slice(0, FOLDED_LENGTH)}…`}</p>
      <Button size="small" onClick={() => setOpen(!open)}>
        {open ? "Show less" : `Show all ${text.length.toLocaleString("en")} characters`}
      </Button>
    </>
  );
}
