import { useCurrentUrl, writeUrl } from "../routing/current-url";

/** State in a query parameter. With `replace`, a change adds no history entry, which suits typed text. */
export function useSearchParam(
  name: string,
  { replace = false } = {},
): [string | undefined, (value: string | undefined) => void] {
  function set(value: string | undefined): void {
    const url = new URL(window.location.href);
    if (value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    writeUrl(url, { replace });
  }
  return [useCurrentUrl().searchParams.get(name) ?? undefined, set];
}
