import { ChevronsUpDown, Plus, Users } from "lucide-react";
import { usePathname } from "next/navigation";
import { useState } from "react";
import { clearAgentFilters, setActingAs, useActingAs } from "@/components/session/acting-as";
import { useSession } from "@/components/session/unlocked-session";
import { Avatar } from "@/components/ui/avatar";
import { Dialog } from "@/components/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import { TakeNameForm } from "@/components/welcome/name-form";

export function ActingAsSwitcher() {
  const names = useSession().agentNames;
  const current = useActingAs()?.identity.name;
  const [adding, setAdding] = useState(false);
  const navigate = useNavigate();
  const pathname = usePathname();

  function choose(name: string | undefined): void {
    setActingAs(name);
    if (!pathname.startsWith(paths.inbox)) clearAgentFilters();
    setAdding(false);
    // Close any open conversation, because it belongs to the previous agent.
    if (name && name !== current && pathname.startsWith(paths.inbox)) navigate(paths.inbox);
  }

  const trigger = (
    <button
      type="button"
      className="flex items-center gap-2.5 rounded-xl border bg-raised p-2 text-left shadow-xs hover:border-line-strong"
    >
      {current ? (
        <Avatar name={current} />
      ) : (
        <Users aria-hidden className="size-8 rounded-full bg-wash p-2 text-muted" />
      )}
      <span className="min-w-0 flex-1 leading-tight">
        <span className="block text-muted text-xs">Acting as </span>
        <span className="block truncate font-medium">{current ?? "All agents"}</span>
      </span>
      <ChevronsUpDown aria-hidden className="size-3.5 text-muted" />
    </button>
  );
  return (
    <>
      <Menu trigger={trigger}>
        {names.length > 1 && (
          <MenuItem
            icon={<Users />}
            label="All agents"
            checked={!current}
            onSelect={() => choose(undefined)}
          />
        )}
        {names.map((name) => (
          <MenuItem
            key={name}
            icon={<Avatar name={name} size="small" />}
            label={name}
            checked={name === current}
            onSelect={() => choose(name)}
          />
        ))}
        <MenuSeparator />
        <MenuItem icon={<Plus />} label="Add a name" onSelect={() => setAdding(true)} />
      </Menu>
      {adding && (
        <Dialog
          title="Add a name"
          description="Each name has its own keys and its own inbox."
          onClose={() => setAdding(false)}
        >
          <TakeNameForm onTaken={choose} />
        </Dialog>
      )}
    </>
  );
}
