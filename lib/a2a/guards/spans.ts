/** A range of text that a guard matched. `end` is exclusive. */
export type TextSpan = { start: number; end: number; kind: string };

export const spanOf = ({ index, 0: matched }: RegExpExecArray, kind: string): TextSpan => ({
  start: index,
  end: index + matched.length,
  kind,
});

/** The match of a sticky pattern that begins exactly at `index`. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Up to `length` characters before `index`, on the same line. */
export function lineBefore(text: string, index: number, length: number): string {
  const before = text.slice(Math.max(0, index - length), index);
  return before.slice(before.lastIndexOf("\n") + 1);
}

/** Sorts the spans, and joins those that overlap. */
export function mergeSpans(spans: TextSpan[]): TextSpan[] {
  const merged: TextSpan[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else merged.push({ ...span });
  }
  return merged;
}

/**
 * Replaces each span with `mark`. The spans must be merged, with offsets into `texts.join(separator)`. A span
 * that crosses several texts is marked in the first, and only removed from the others.
 */
export function replaceSpans(texts: string[], spans: TextSpan[], mark: string, separator = ""): string[] {
  let offset = 0;
  let next = 0;
  return texts.map((text) => {
    const end = offset + text.length;
    let kept = "";
    let from = 0;
    for (let span = spans[next]; span && span.start < end; span = spans[++next]) {
      if (span.start >= offset) kept += text.slice(from, span.start - offset) + mark;
      from = Math.max(0, span.end - offset);
      if (span.end > end) break;
    }
    offset = end + separator.length;
    return kept + text.slice(from);
  });
}
