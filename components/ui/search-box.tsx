import clsx from "clsx";
import { useEffect, useState } from "react";
import { inputClass } from "./field";
import { useDebounced } from "./use-debounced";
import { useSearchParam } from "./use-search-param";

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

/** The props of a search's box, and its text once typing has paused. */
type Search = { box: Pick<Props, "value" | "onChange">; search: string };

/** A search that is kept in the URL. */
export function useSearch(): Search {
  const [kept, keep] = useSearchParam("search", { replace: true });
  const [search, setTyped] = useKeptSearch(kept, keep);
  // Back and links change the search too. While the user types, `kept` is behind the address bar.
  useEffect(() => {
    const current = new URLSearchParams(window.location.search).get("search") ?? undefined;
    if (current === kept) setTyped(kept ?? "");
  }, [kept, setTyped]);
  return search;
}

/** The same for a search of decrypted text. It is in the fragment, which a browser sends to no server. */
export function usePrivateSearch(): Search {
  const kept = new URLSearchParams(window.location.hash.slice(1)).get("search") ?? undefined;
  const [search] = useKeptSearch(kept, (search) => {
    const url = new URL(window.location.href);
    url.hash = search ? `${new URLSearchParams({ search })}` : "";
    window.history.replaceState(null, "", url);
  });
  return search;
}

function useKeptSearch(
  kept: string | undefined,
  keep: (value: string | undefined) => void,
): [Search, setTyped: (value: string) => void] {
  // The URL answers a moment late, which would move the caret.
  const [value, setValue] = useState(kept ?? "");
  function onChange(typed: string): void {
    setValue(typed);
    keep(typed || undefined);
  }
  const search = useDebounced(value.replace(/\s+/g, " ").trim());
  return [{ box: { value, onChange }, search }, setValue];
}

export function matching(names: string[], search: string): string[] {
  const wanted = search.trim().replace(/^@/, "").toLowerCase().normalize();
  return names.filter((name) => name.includes(wanted));
}
