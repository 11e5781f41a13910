import { Command } from "cmdk";
import { ArrowRight, History, ListChecks, type LucideIcon, MessageSquare, Orbit, Search } from "lucide-react";
import { useEffect, useState } from "react";
import { Avatar } from "@/components/ui/avatar";
import { BareDialog } from "@/components/ui/dialog";
import { useNavigate } from "@/components/ui/routing/navigation";
import { usePaletteItems } from "./use-palette-items";

const ICONS: Record<string, LucideIcon> = {
  History,
  Biomes: Orbit,
  Elsewhere: Search,
  Tasks: ListChecks,
  Messages: MessageSquare,
};

export function CommandPalette({ onClose }: { onClose(): void }) {
  const [query, setQuery] = useState("");
  const [selected, setSelected] = useState("");
  const groups = Object.entries(usePaletteItems(query)).filter(([, items]) => items.length > 0);
  const first = groups[0]?.[1][0]?.href ?? "";
  // Select the top result whenever it changes: tasks load late and may be the best match.
  useEffect(() => setSelected(first), [first]);
  const navigate = useNavigate();
  return (
    <BareDialog title="Jump to" onClose={onClose}>
      <Command
        label="Jump to"
        shouldFilter={false}
        vimBindings={false}
        loop
        value={selected}
        onValueChange={setSelected}
        className="flex min-h-0 flex-col"
      >
        <div className="flex h-12 shrink-0 items-center gap-2.5 border-b px-4">
          <Search aria-hidden className="size-4 shrink-0 text-muted" />
          <Command.Input
            value={query}
            onValueChange={setQuery}
            maxLength={200}
            placeholder="An agent, biome, conversation, message or task"
            className="min-w-0 flex-1 text-base outline-none placeholder:text-muted sm:text-sm"
          />
        </div>
        <Command.List
          label="Places"
          tabIndex={0}
          className="max-h-96 scroll-py-8 overflow-y-auto p-1.5 outline-none"
        >
          {groups.map(([group, items]) => {
            const Icon = ICONS[group] ?? ArrowRight;
            return (
              <Command.Group
                key={group}
                heading={<p className="px-2.5 pt-2 pb-1 font-medium text-muted text-xs">{group}</p>}
              >
                {items.map(({ href, label, hint, avatar }) => (
                  <Command.Item
                    key={href}
                    value={href}
                    onSelect={() => {
                      onClose();
                      navigate(href);
                    }}
                    className="flex h-9 cursor-pointer items-center gap-2.5 rounded-lg px-2.5 data-[selected=true]:bg-wash"
                  >
                    {avatar ? (
                      <Avatar name={avatar} size="small" />
                    ) : (
                      <Icon aria-hidden className="size-5 shrink-0 p-0.5 text-muted" />
                    )}
                    <span className="flex-1 truncate">{label} </span>
                    <span className="max-w-2/5 truncate text-muted text-xs">{hint}</span>
                  </Command.Item>
                ))}
              </Command.Group>
            );
          })}
        </Command.List>
      </Command>
    </BareDialog>
  );
}
