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

/** A search that is kept in the URL: the props of its box, and its text once typing has paused. */
export function useSearch(): { box: Pick<Props, "value" | "onChange">; search: string } {
  const [kept = "", keep] = useSearchParam("search", { replace: true });
  // The URL answers a moment late, which would move the caret.
  const [value, setValue] = useState(kept);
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
