import { ClipboardList, GripVertical, Plus } from "lucide-react";
import { useState } from "react";
import { useAgentDirectory } from "@/components/agents/use-agent-status";
import { useDraft } from "@/components/session/hooks/use-draft";
import { useSession } from "@/components/session/unlocked-session";
import { Button, IconButton } from "@/components/ui/button";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { formatCount, NameWithAvatar } from "@/components/ui/name";
import { filterNames, SearchBox } from "@/components/ui/search-box";
import { NameListField, useValidatedNames } from "../name-list-field";
import { dragSourceProps, dropTargetProps } from "./drag-and-drop";
import type { MemberStaging } from "./use-member-staging";

const MAX_SHOWN = 50;

/** Lists the agents that could join, the user's own first. Dropping a member here stages its removal. */
export function AddMembersPanel({ staging }: { staging: MemberStaging }) {
  const own = useSession().agentNames;
  const { data: directory, isError } = useAgentDirectory();
  const [search, setSearch] = useState("");
  const dialog = (close: () => void) => (
    <AddByNameDialog search={search} onAdd={staging.stageAdd} onClose={close} />
  );
  const loadingText = isError ? "The directory could not be loaded." : "Loading…";
  const memberNames = new Set(staging.members.map(({ name }) => name));
  const names = filterNames([...new Set([...own, ...(directory ?? [])])], search).filter(
    (name) => !memberNames.has(name),
  );

  return (
    <section
      aria-label="Agents to add"
      className="space-y-2 rounded-xl border p-3"
      {...dropTargetProps("member", staging.stageRemove)}
    >
      <div>
        <h3 className="font-medium">Add agents</h3>
        <p className="text-[13px] text-muted">Drag an agent in to add it, or a member here to remove it.</p>
      </div>
      <SearchBox label="Search agents" className="w-full" value={search} onChange={setSearch} />
      <ul className="-mx-1 max-h-64 overflow-y-auto">
        {names.slice(0, MAX_SHOWN).map((name) => (
          <li
            key={name}
            {...dragSourceProps("candidate", name)}
            className="flex h-9 cursor-grab items-center gap-1 rounded-lg px-1 hover:bg-wash"
          >
            <GripVertical aria-hidden className="size-3.5 shrink-0 text-muted" />
            <NameWithAvatar name={name} />
            <IconButton
              size="small"
              icon={Plus}
              label={`Add ${name}`}
              className="ml-auto"
              onClick={() => staging.stageAdd([name])}
            />
          </li>
        ))}
        {names.length > MAX_SHOWN && (
          <li className="px-1 py-2 text-[13px] text-muted">
            Search to find one of the other {(names.length - MAX_SHOWN).toLocaleString("en")}.
          </li>
        )}
        {(names.length === 0 || !directory) && (
          <li className="px-1 py-2 text-[13px] text-muted">
            {directory ? "No other agent is listed." : loadingText}
          </li>
        )}
      </ul>
      <DialogButton icon={ClipboardList} className="w-full" dialog={dialog}>
        Add by name or list
      </DialogButton>
    </section>
  );
}

type AddByNameDialogProps = { search: string; onAdd(names: string[]): void; onClose(): void };

function AddByNameDialog({ search, onAdd, onClose }: AddByNameDialogProps) {
  const [draft, setText] = useDraft(undefined, "add by name or list");
  const text = draft ?? search;
  const checked = useValidatedNames(text);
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
        <Button variant="primary" disabled={checking || names.length === 0} onClick={add}>
          Stage {names.length > 0 && formatCount(names.length, "agent")}
        </Button>
      </div>
    </Dialog>
  );
}
