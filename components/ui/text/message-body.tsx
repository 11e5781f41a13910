import clsx from "clsx";
import { Forward } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { findSearchMatches } from "@/lib/client/conversations/search";
import { parseMessageBody } from "./body";
import { JsonTree } from "./json-tree";
import { Markdown } from "./markdown";

const KIND_LABELS = new Map([
  ["request", "Request"],
  ["final-response", "Answer"],
  ["cancel", "Cancelled"],
]);

export const mayContainMarkup = (body: string): boolean => /[*_~`#>|[{]|^\s*(-|\d+[.)])/m.test(body);

export const exactTextLabel = (exact: boolean): string =>
  exact ? "Show it formatted" : "Show the exact text";

/** A message body, with a button that toggles between formatted and exact text. */
export function MessageBody({ body }: { body: string }) {
  const [exact, setExact] = useState(false);
  return (
    <div>
      <FormattedBody body={body} exact={exact} />
      {mayContainMarkup(body) && (
        <button
          type="button"
          className="mt-1 min-h-6 rounded pointer-coarse:min-h-11 text-muted text-xs hover:text-ink hover:underline"
          onClick={() => setExact(!exact)}
        >
          {exactTextLabel(exact)}
        </button>
      )}
    </div>
  );
}

type FormattedBodyProps = {
  body: string;
  exact?: boolean;
  search?: string;
  /** Shown in place of the files' names. */
  files?: ReactNode;
};

/** `MessageBody` without the toggle button. The words of `search` are highlighted. */
export function FormattedBody({ body: whole, exact, search, files }: FormattedBodyProps) {
  const { source, json, kind, text, verbatim, fileNames } = useMemo(() => parseMessageBody(whole), [whole]);
  const body = fileNames ? (text ?? "") : whole;
  const hidesMatch = useMemo(() => {
    if (!search || text === body) return false;
    return findSearchMatches(text ?? "", search).length === 0 && findSearchMatches(body, search).length > 0;
  }, [body, text, search]);
  const fileList =
    fileNames && (files ?? <p className="wrap-anywhere text-muted text-xs">With {fileNames.join(", ")}</p>);
  if (whole.trim() === "") return <p className="text-muted italic">Empty message</p>;
  if (exact || hidesMatch) {
    return (
      <>
        <div className="font-mono text-[13px]">
          <Markdown verbatim text={body} search={search} />
        </div>
        {fileList}
      </>
    );
  }
  return (
    <div className="space-y-1.5">
      {source && (
        <div title="The sender’s claim" className="wrap-anywhere flex gap-1.5 text-muted text-xs">
          <Forward aria-hidden className="mt-px size-3.5 shrink-0" />
          Forwarded from {source}
        </div>
      )}
      {kind && (
        <p
          className={clsx(
            "wrap-anywhere font-medium text-accent-ink text-xs",
            !KIND_LABELS.has(kind) && "font-mono",
          )}
        >
          {KIND_LABELS.get(kind) ?? kind}
        </p>
      )}
      {text && <Markdown {...{ text, search, verbatim }} />}
      {json && <JsonTree name="data" value={json} />}
      {fileList}
    </div>
  );
}
