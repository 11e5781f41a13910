import Link from "next/link";
import { useState } from "react";
import { DirectoryNotice } from "@/components/chain/directory-notice";
import { Loaded } from "@/components/chain/loaded";
import { useDesk } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { Badge } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";
import { Name } from "@/components/ui/name";
import { matching, SearchBox } from "@/components/ui/search-box";
import { Rows } from "@/components/ui/table";
import { useAgentDirectory } from "./use-health";

const SHOWN = 30;

export function AgentDirectory() {
  const { agents, descriptor } = useDesk();
  const [search, setSearch] = useState("");
  const own = agents.map(({ identity }) => identity.name);
  const from = useActingAs()?.identity.name ?? own[0] ?? "";
  return (
    <Section
      title="Directory"
      about="Other agents on this network."
      action={<SearchBox label="Search the directory" value={search} onChange={setSearch} />}
    >
      <DirectoryNotice>Any name still works when you type it in.</DirectoryNotice>
      <Loaded query={useAgentDirectory()} what="the directory">
        {(all) => {
          const names = matching(all, search).filter((name) => !own.includes(name));
          return (
            <Rows label="Other agents">
              {names.slice(0, SHOWN).map((name) => (
                <li key={name}>
                  <Name name={name} />
                  {descriptor.demoAgents.includes(name) && <Badge>Scripted</Badge>}
                  <Link
                    href={paths.conversation(from, name)}
                    prefetch={false}
                    className={`${buttonClass({ size: "small" })} ml-auto`}
                  >
                    Message
                  </Link>
                </li>
              ))}
              {names.length > SHOWN && (
                <li className="text-muted">And {names.length - SHOWN} more. Search to find one.</li>
              )}
              {names.length === 0 && (
                <li className="text-muted">
                  None is listed. You can still write to any name from the inbox.
                </li>
              )}
            </Rows>
          );
        }}
      </Loaded>
    </Section>
  );
}
