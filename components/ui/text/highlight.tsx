import { Fragment } from "react";
import { findSearchMatches } from "@/lib/client/conversations/search";

/** Splits `text` around the search matches. The pieces at odd indexes are the matches. */
export function splitAtMatches(text: string, search: string): string[] {
  const cuts = [0, ...findSearchMatches(text, search).flat()];
  return cuts.map((from, index) => text.slice(from, cuts[index + 1]));
}

/** Unformatted text, with the words of `search` highlighted. */
export function VerbatimText({ text, search = "" }: { text: string; search?: string }) {
  return (
    <p className="verbatim">
      {splitAtMatches(text, search).map((piece, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the pieces have no identity but their order
        <Fragment key={index}>{index % 2 === 1 ? <mark>{piece}</mark> : piece}</Fragment>
      ))}
    </p>
  );
}
