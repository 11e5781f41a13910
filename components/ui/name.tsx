import { Orbit } from "lucide-react";
import { Avatar } from "./avatar";

export function BiomeMark() {
  return <Orbit aria-hidden className="size-8 shrink-0 rounded-lg bg-accent-soft p-1.5 text-accent-ink" />;
}

export function Name({ name }: { name: string }) {
  return (
    <span className="inline-flex min-w-0 max-w-full items-center gap-2 align-middle">
      <Avatar name={name} size="small" />
      <span className="truncate">{name}</span>
    </span>
  );
}

const conjunction = new Intl.ListFormat("en");

/** "a.eth, b.eth, and 3 more" */
export function listNames(names: string[], most = 3): string {
  return conjunction.format(
    names.length > most + 1 ? [...names.slice(0, most), `${names.length - most} more`] : names,
  );
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
