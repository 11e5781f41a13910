import clsx from "clsx";
import { useEffect, useState } from "react";
import { inputClass } from "./field";
import { useDebounced } from "./hooks/use-debounced";
import { useSearchParam } from "./hooks/use-search-param";

type Props = { label: string; value: string; className?: string; onChange(value: string): void };

export function SearchBox({ label, value, className = "sm:w-56", onChange }: Props) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      autoCapitalize="none"
      maxLength={200}
      value={value}
      onChange={(event) => onChange(event.target.value)}
      className={clsx(inputClass, "h-8", className)}
    />
  );
}

/** `box` holds the props for `SearchBox`, and `search` is its debounced text. */
type SearchState = { box: Pick<Props, "value" | "onChange">; search: string };

export function useUrlSearch(): SearchState {
  const [inUrl, setInUrl] = useSearchParam("search", { replace: true });
  const [search, setTyped] = useDebouncedSearch(inUrl, setInUrl);
  // Follow Back and links, but ignore `inUrl` while it lags behind the address bar during typing.
  useEffect(() => {
    const current = new URLSearchParams(window.location.search).get("search") ?? undefined;
    if (current === inUrl) setTyped(inUrl ?? "");
  }, [inUrl, setTyped]);
  return search;
}

export const getPrivateSearch = (): string | undefined =>
  new URLSearchParams(window.location.hash.slice(1)).get("search") ?? undefined;

/** Keeps the search in the URL fragment, which no server sees. Use it to search decrypted text. */
export function usePrivateSearch(): SearchState {
  const [search] = useDebouncedSearch(getPrivateSearch(), (search) => {
    const url = new URL(window.location.href);
    url.hash = search ? `${new URLSearchParams({ search })}` : "";
    window.history.replaceState(null, "", url);
  });
  return search;
}

function useDebouncedSearch(
  inUrl: string | undefined,
  setInUrl: (value: string | undefined) => void,
): [SearchState, setTyped: (value: string) => void] {
  // The input has its own state, because the URL updates late and that would move the caret.
  const [value, setValue] = useState(inUrl ?? "");
  function onChange(typed: string): void {
    setValue(typed);
    setInUrl(typed || undefined);
  }
  const search = useDebounced(value.replace(/\s+/g, " ").trim());
  return [{ box: { value, onChange }, search }, setValue];
}

export function filterNames(names: string[], search: string): string[] {
  const query = search.trim().replace(/^@/, "").toLowerCase().normalize();
  return names.filter((name) => name.includes(query));
}
