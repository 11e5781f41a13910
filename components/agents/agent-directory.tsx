import { useState } from "react";
import { useActingAs } from "@/components/session/acting-as";
import { PartialDirectoryNotice } from "@/components/session/mail/provider-notices";
import { useSession } from "@/components/session/unlocked-session";
import { Badge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { NameWithAvatar } from "@/components/ui/name";
import { Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { paths } from "@/components/ui/routing/paths";
import { filterNames, SearchBox } from "@/components/ui/search-box";
import { RowList } from "@/components/ui/table";
import { useAgentDirectory } from "./use-agent-status";

const MAX_SHOWN = 30;

export function AgentDirectory() {
  const { agentNames: ownNames, descriptor } = useSession();
  const [search, setSearch] = useState("");

  const from = useActingAs()?.identity.name ?? ownNames[0] ?? "";
  return (
    <Section
      title="Directory"
      description="Other agents on this network."
      action={<SearchBox label="Search the directory" value={search} onChange={setSearch} />}
    >
      <PartialDirectoryNotice>Any name still works when you type it in.</PartialDirectoryNotice>
      <QueryView query={useAgentDirectory()} what="the directory">
        {(all) => {
          const names = filterNames(all, search).filter((name) => !ownNames.includes(name));
          return (
            <RowList label="Other agents">
              {names.slice(0, MAX_SHOWN).map((name) => (
                <li key={name}>
                  <NameWithAvatar name={name} />
                  {descriptor.demoAgents.includes(name) && <Badge>Scripted</Badge>}
                  <ButtonLink href={paths.conversation(from, name)} size="small" className="ml-auto">
                    Message
                  </ButtonLink>
                </li>
              ))}
              {names.length > MAX_SHOWN && (
                <li className="text-muted">And {names.length - MAX_SHOWN} more. Search to find one.</li>
              )}
              {names.length === 0 && (
                <li className="text-muted">
                  None is listed. You can still write to any name from the inbox.
                </li>
              )}
            </RowList>
          );
        }}
      </QueryView>
    </Section>
  );
}
