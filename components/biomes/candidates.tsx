import { ClipboardList, GripVertical, Plus } from "lucide-react";
import { useState } from "react";
import { useAgentDirectory } from "@/components/agents/use-health";
import { useDesk } from "@/components/keys/desk";
import { useDraft } from "@/components/keys/use-draft";
import { Button, IconButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { counted, Name } from "@/components/ui/name";
import { matching, SearchBox } from "@/components/ui/search-box";
import { dragSource, dropTarget } from "./drag";
import { NameListField } from "./name-list-field";
import { useCheckedNames } from "./use-checked-names";
import type { Staging } from "./use-staging";

const SHOWN = 50;

/** Lists the agents that could join, the user's own first. Dropping a member here stages its removal. */
export function Candidates({ staging }: { staging: Staging }) {
  const own = useDesk().agents.map(({ identity }) => identity.name);
  const { data: directory, isError } = useAgentDirectory();
  const [search, setSearch] = useState("");
  const [pasting, setPasting] = useState(false);
  const seated = new Set(staging.seats.map(({ name }) => name));
  const names = matching([...new Set([...own, ...(directory ?? [])])], search).filter(
    (name) => !seated.has(name),
  );

  return (
    <section
      aria-label="Agents to add"
      className="space-y-2 rounded-xl border p-3"
      {...dropTarget("member", staging.takeOut)}
    >
      <div>
        <h3 className="font-medium">Add agents</h3>
        <p className="text-[13px] text-muted">Drag an agent in to add it, or a member here to remove it.</p>
      </div>
      <SearchBox label="Search agents" className="w-full" value={search} onChange={setSearch} />
      <ul className="-mx-1 max-h-64 overflow-y-auto">
        {names.slice(0, SHOWN).map((name) => (
          <li
            key={name}
            {...dragSource("candidate", name)}
            className="flex h-9 cursor-grab items-center gap-1 rounded-lg px-1 hover:bg-wash"
          >
            <GripVertical aria-hidden className="size-3.5 shrink-0 text-muted" />
            <Name name={name} />
            <IconButton
              size="small"
              icon={Plus}
              label={`Add ${name}`}
              className="ml-auto"
              onClick={() => staging.bringIn([name])}
            />
          </li>
        ))}
        {names.length > SHOWN && (
          <li className="px-1 py-2 text-[13px] text-muted">
            Search to find one of the other {(names.length - SHOWN).toLocaleString("en")}.
          </li>
        )}
        {(names.length === 0 || !directory) && (
          <li className="px-1 py-2 text-[13px] text-muted">
            {directory
              ? "No other agent is listed."
              : isError
                ? "The directory could not be loaded."
                : "Loading…"}
          </li>
        )}
      </ul>
      <Button icon={ClipboardList} className="w-full" onClick={() => setPasting(true)}>
        Add by name or list
      </Button>
      {pasting && <PasteDialog search={search} onAdd={staging.bringIn} onClose={() => setPasting(false)} />}
    </section>
  );
}

function PasteDialog({
  search,
  onAdd,
  onClose,
}: {
  search: string;
  onAdd(names: string[]): void;
  onClose(): void;
}) {
  const [draft, setText] = useDraft(undefined, "add by name or list");
  const text = draft ?? search;
  const checked = useCheckedNames(text);
  const { names, checking } = checked;

  function add(): void {
    onAdd(names);
    setText(undefined);
    onClose();
  }

  return (
    <Dialog title="Add by name or list" onClose={onClose}>
      <NameListField label="Names" value={text} checked={checked} onChange={setText} />
      <div className="flex justify-end">
        <Button look="primary" disabled={checking || names.length === 0} onClick={add}>
          Stage {names.length > 0 && counted(names.length, "agent")}
        </Button>
      </div>
    </Dialog>
  );
}
