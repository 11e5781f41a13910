import { X } from "lucide-react";
import type { FormEvent } from "react";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { useConsentActions } from "@/components/session/mail/use-consent";
import { findOwnerPair, useContactOwnerships } from "@/components/session/mail/use-ownerships";
import { SettingsSaveStatus } from "@/components/session/settings/settings-status";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { formatNameList, NameWithAvatar } from "@/components/ui/name";
import { ErrorNotice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { RowList } from "@/components/ui/table";
import type { Agent } from "@/lib/client/agent";
import { parseNameList } from "@/lib/client/identity/name-list";
import { hasLeftBiome, isAccepted } from "@/lib/client/settings/settings";
import { LATEST_POSITION } from "@/lib/network/ens/ownership/periods";
import { useOwnAgentAndBiomeNames } from "./auto-accept-own-names";

export function AcceptedNamesSection({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const own = useOwnAgentAndBiomeNames();
  const { setConsent, accept, accepting, error } = useConsentActions(agent);
  const settings = useAllSettings()[name];
  const owners = useContactOwnerships();
  const [input, setInput] = useTextDraft(agent.identity, "names to accept");
  const { names, invalid } = parseNameList(input, "eth");
  const accepted = Object.entries(settings?.peers ?? {}).flatMap(([contact, consent]) =>
    consent === "accepted" && !own.includes(contact) && !hasLeftBiome(settings, contact) ? contact : [],
  );

  function hasNewOwner(contact: string): boolean {
    const relationship = findOwnerPair(owners, name, contact, LATEST_POSITION);
    return Boolean(settings && relationship && !isAccepted(settings, contact, relationship));
  }

  if (!settings) return null;

  function submit(event: FormEvent): void {
    event.preventDefault();
    accept(names, LATEST_POSITION, () => setInput(""));
  }

  return (
    <Section
      title="Whom the runner answers"
      description="Anyone can write to a name, or add it to a biome. Only the names below reach your program, each until it gets a new owner."
      action={<SettingsSaveStatus agent={agent} />}
    >
      <RowList label="Accepted">
        <li>
          Your own agents and biomes <Badge>Always</Badge>
        </li>
        {accepted.map((contact) => (
          <li key={contact}>
            <NameWithAvatar name={contact} />
            {hasNewOwner(contact) && <Badge tone="warn">New owner</Badge>}
            <span className="ml-auto flex items-center gap-2">
              {hasNewOwner(contact) && (
                <Button
                  size="small"
                  aria-label={`Accept the new owner of ${contact}`}
                  disabled={accepting}
                  onClick={() => accept([contact])}
                >
                  Accept
                </Button>
              )}
              <IconButton icon={X} label={`Stop answering ${contact}`} onClick={() => setConsent(contact)} />
            </span>
          </li>
        ))}
      </RowList>
      <form className="flex items-start gap-2 *:first:flex-1" onSubmit={submit}>
        <TextField
          label="Another agent or biome"
          placeholder="name.eth"
          error={invalid.length > 0 ? `${formatNameList(invalid)} cannot be a name.` : undefined}
          value={input}
          onChange={setInput}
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
