import { X } from "lucide-react";
import type { FormEvent } from "react";
import { relationshipIn, useKnownOwners } from "@/components/inbox/use-owners";
import { useJudgePeer } from "@/components/inbox/use-standing";
import { SaveStatus } from "@/components/keys/settings-status";
import { useDraft } from "@/components/keys/use-draft";
import { useAllSettings } from "@/components/keys/use-settings";
import { Section } from "@/components/shell/page";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { listNames, Name } from "@/components/ui/name";
import { ErrorNotice } from "@/components/ui/notice";
import { Rows } from "@/components/ui/table";
import type { Agent } from "@/lib/client/agent";
import { parseNameList } from "@/lib/client/name-list";
import { hasLeft, isAccepted } from "@/lib/client/settings/settings";
import { NOW } from "@/lib/network/ownership/tenures";
import { useOwnNames } from "./accept-own";

export function AcceptedSection({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const own = useOwnNames();
  const { judge, accept, accepting, error } = useJudgePeer(agent);
  const settings = useAllSettings()[name];
  const owners = useKnownOwners();
  const [typed = "", setTyped] = useDraft(agent.identity, "names to accept");
  const { names, invalid } = parseNameList(typed, "eth");
  const accepted = Object.entries(settings?.peers ?? {}).flatMap(([peer, standing]) =>
    standing === "accepted" && !own.includes(peer) && !hasLeft(settings, peer) ? peer : [],
  );

  function hasLapsed(peer: string): boolean {
    const relationship = relationshipIn(owners, name, peer, NOW);
    return Boolean(settings && relationship && !isAccepted(settings, peer, relationship));
  }

  if (!settings) return null;

  function submit(event: FormEvent): void {
    event.preventDefault();
    accept(names, NOW, () => setTyped(undefined));
  }

  return (
    <Section
      title="Whom the runner answers"
      about="Anyone can write to a name, or add it to a biome. Only the names below reach your program, each until it gets a new owner."
      action={<SaveStatus agent={agent} />}
    >
      <Rows label="Accepted">
        <li>
          Your own agents and biomes <Badge>Always</Badge>
        </li>
        {accepted.map((peer) => (
          <li key={peer}>
            <Name name={peer} />
            {hasLapsed(peer) && <Badge tone="warn">New owner</Badge>}
            <span className="ml-auto flex items-center gap-2">
              {hasLapsed(peer) && (
                <Button
                  size="small"
                  aria-label={`Accept the new owner of ${peer}`}
                  disabled={accepting}
                  onClick={() => accept([peer])}
                >
                  Accept
                </Button>
              )}
              <IconButton icon={X} label={`Stop answering ${peer}`} onClick={() => judge(peer)} />
            </span>
          </li>
        ))}
      </Rows>
      <form className="flex items-start gap-2 *:first:flex-1" onSubmit={submit}>
        <TextField
          label="Another agent or biome"
          placeholder="name.eth"
          error={invalid.length > 0 ? `${listNames(invalid)} cannot be a name.` : undefined}
          value={typed}
          onChange={(event) => setTyped(event.target.value || undefined)}
        />
        <Button
          type="submit"
          size="large"
          className="mt-6.5"
          disabled={accepting || names.length === 0 || invalid.length > 0}
        >
          Accept
        </Button>
      </form>
      <ErrorNotice error={error} />
    </Section>
  );
}
