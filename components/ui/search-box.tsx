import clsx from "clsx";
import { useState } from "react";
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
export const useSearch = (): Search => useKeptSearch(...useSearchParam("search", { replace: true }));

/** The same for a search of decrypted text. It is in the fragment, which a browser sends to no server. */
export function usePrivateSearch(): Search {
  const kept = new URLSearchParams(window.location.hash.slice(1)).get("search") ?? undefined;
  return useKeptSearch(kept, (search) => {
    const url = new URL(window.location.href);
    url.hash = search ? `${new URLSearchParams({ search })}` : "";
    window.history.replaceState(null, "", url);
  });
}

function useKeptSearch(kept: string | undefined, keep: (value: string | undefined) => void): Search {
  // The URL answers a moment late, which would move the caret.
  const [value, setValue] = useState(kept ?? "");
  function onChange(typed: string): void {
    setValue(typed);
    keep(typed || undefined);
  }
  return { box: { value, onChange }, search: useDebounced(value.replace(/\s+/g, " ").trim()) };
}

export function matching(names: string[], search: string): string[] {
  const wanted = search.trim().replace(/^@/, "").toLowerCase().normalize();
  return names.filter((name) => name.includes(wanted));
}
