import { useQuery } from "@tanstack/react-query";
import { Bot, Lock } from "lucide-react";
import { useMailState } from "@/components/session/mail/mail-context";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { NotFound } from "@/components/ui/fallbacks";
import { Notice } from "@/components/ui/notice";
import { useNameParam } from "@/components/ui/routing/paths";
import { isScripted } from "@/lib/network/config";
import { readRecipientKey } from "@/lib/network/ens/records";
import { formatError } from "@/lib/network/errors";
import { ConversationView } from "./conversation/conversation-view";
import { NextSteps } from "./conversation/next-steps";
import { PaneHeader } from "./panes/pane-header";

export function ConversationPage() {
  const { descriptor } = useSession();
  const [name, contact] = [useNameParam("agent"), useNameParam("peer")];
  const agent = useAgent(name);
  if (!name || !contact) return <NotFound reason="This link does not name a conversation." />;
  if (!agent)
    return <NotFound reason={`This conversation belongs to ${name}, which is not unlocked here.`} />;

  const isDemo = isScripted(descriptor, contact);
  const emptyText = isDemo
    ? "It is a scripted demo agent. Send it anything."
    : "Messages are sealed in this browser, and only the two of you can open them.";
  return (
    <>
      <PaneHeader>
        <Avatar name={contact} />
        <div className="min-w-0 flex-1 leading-tight">
          <h2 className="truncate font-semibold">{contact}</h2>
          <p className="flex items-center gap-1 text-muted text-xs">
            <Lock aria-hidden className="size-3 shrink-0" />
            <span className="truncate">Encrypted, as {name}</span>
          </p>
        </div>
        {isDemo && <Badge icon={Bot}>Scripted</Badge>}
      </PaneHeader>
      <UnreachableNotice contact={contact} />
      {contact === descriptor.demoAgents[0] && <NextSteps />}
      <ConversationView key={`${name} ${contact}`} agent={agent} contact={contact} emptyText={emptyText} />
    </>
  );
}

function UnreachableNotice({ contact }: { contact: string }) {
  const { network } = useSession();
  const live = useMailState(({ sync }) => sync.status === "live");
  const { error } = useQuery({
    queryKey: ["recipient", contact],
    queryFn: () => readRecipientKey(network, contact),
    retry: false,
    enabled: live,
  });
  if (!error || !live) return null;
  return (
    <Notice tone="warn" className="mx-4 mt-3">
      {formatError(error)}
    </Notice>
  );
}
