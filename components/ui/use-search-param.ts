import { useSearchParams } from "next/navigation";

/** View state that lives in the URL. Next follows the History API with no request to the server. */
export function useSearchParam(name: string): [string | undefined, (value: string | undefined) => void] {
  function set(value: string | undefined): void {
    const url = new URL(window.location.href);
    if (value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    window.history.pushState(null, "", url);
  }
  return [useSearchParams().get(name) ?? undefined, set];
}
