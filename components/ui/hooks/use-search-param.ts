import { useSearchParams } from "next/navigation";

/**
 * State in a query parameter. It is set through the History API, so Next makes no server request. With
 * `replace`, a change adds no history entry, which suits text that is being typed.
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
