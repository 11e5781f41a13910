import clsx from "clsx";
import { diffLines } from "diff";
import { useMemo } from "react";

/** Above this many edits, the diff shows the whole text as replaced. */
const MAX_EDITS = 2000;

const withFinalNewline = (text: string): string => text && `${text.trimEnd()}\n`;

export function TextDiff({ before, after }: { before: string; after: string }) {
  const parts = useMemo(() => {
    const [oldText, newText] = [withFinalNewline(before), withFinalNewline(after)];
    const changes = diffLines(oldText, newText, { maxEditLength: MAX_EDITS }) ?? [
      { value: oldText, added: false, removed: true },
      { value: newText, added: true, removed: false },
    ];
    return changes.map((part, place) => ({ ...part, place }));
  }, [before, after]);
  if (parts.every(({ added, removed }) => !added && !removed))
    return <p className="text-muted">The text is the same.</p>;
  return (
    <div className="overflow-hidden rounded-lg border py-1 font-mono text-xs leading-5">
      {parts.map(({ value, added, removed, place }) => {
        const Line = added ? "ins" : removed ? "del" : "span";
        return (
          <Line
            key={place}
            className={clsx(
              "wrap-anywhere block whitespace-pre-wrap px-3 no-underline",
              added && "bg-good-soft text-good",
              removed && "bg-bad-soft text-bad",
            )}
          >
            {value.replace(/\n$/, "").replace(/^/gm, added ? "+ " : removed ? "− " : "  ")}
          </Line>
        );
      })}
    </div>
  );
}
