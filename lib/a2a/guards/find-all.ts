/** `matchAll`, which copies its pattern. For a short text that costs more than the search, and most have no match. */
export const findAll = (text: string, pattern: RegExp): Iterable<RegExpExecArray> =>
  text.search(pattern) < 0 ? [] : text.matchAll(pattern);
