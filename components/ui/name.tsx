import { Orbit } from "lucide-react";
import { Avatar } from "./avatar";

export function BiomeIcon() {
  return <Orbit aria-hidden className="size-8 shrink-0 rounded-lg bg-accent-soft p-1.5 text-accent-ink" />;
}

export function NameWithAvatar({ name }: { name: string }) {
  return (
    <span className="inline-flex min-w-0 max-w-full items-center gap-2 align-middle">
      <Avatar name={name} size="small" />
      <span className="truncate">{name}</span>
    </span>
  );
}

const listFormat = new Intl.ListFormat("en");

/** "a.eth, b.eth, and 3 more" */
export function formatNameList(names: string[], max = 3): string {
  const shown = names.length > max + 1 ? [...names.slice(0, max), `${names.length - max} more`] : names;
  return listFormat.format(shown);
}

export const formatCount = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
