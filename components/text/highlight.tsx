import { Fragment } from "react";
import { matchesIn } from "@/lib/client/search";

/** `text` cut at each match of the search. Every second piece is a match. */
export function splitAtMatches(text: string, search: string): string[] {
  const cuts = [0, ...matchesIn(text, search).flat()];
  return cuts.map((from, index) => text.slice(from, cuts[index + 1]));
}

/** Text as it was typed, with the words of a search marked. */
export function Verbatim({ text, search = "" }: { text: string; search?: string }) {
  return (
    <p className="verbatim">
      {splitAtMatches(text, search).map((piece, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the pieces have no identity but their order
        <Fragment key={index}>{index % 2 === 1 ? <mark>{piece}</mark> : piece}</Fragment>
      ))}
    </p>
  );
}
