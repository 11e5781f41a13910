import { useSearchParams } from "next/navigation";

/**
 * View state that lives in the URL. Next follows the History API with no request to the server.
 * With `replace`, as for a search that is being typed, Back skips the changes.
 */
export function useSearchParam(
  name: string,
  { replace = false } = {},
): [string | undefined, (value: string | undefined) => void] {
  function set(value: string | undefined): void {
    const url = new URL(window.location.href);
    if (value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    window.history[replace ? "replaceState" : "pushState"](null, "", url);
  }
  return [useSearchParams().get(name) ?? undefined, set];
}
