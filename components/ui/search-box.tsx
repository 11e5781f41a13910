import clsx from "clsx";
import { inputClass } from "./field";

type Props = { label: string; value: string; className?: string; onChange(value: string): void };

export function SearchBox({ label, value, className = "sm:w-56", onChange }: Props) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      autoCapitalize="none"
      value={value}
      onChange={(event) => onChange(event.target.value)}
      className={clsx(inputClass, "h-8", className)}
    />
  );
}

export function matching(names: string[], search: string): string[] {
  const wanted = search.trim().replace(/^@/, "").toLowerCase().normalize();
  return names.filter((name) => name.includes(wanted));
}
