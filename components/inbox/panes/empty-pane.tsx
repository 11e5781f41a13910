import { Lock } from "lucide-react";
import { EmptyState } from "@/components/ui/states";
import { NewConversationButton } from "../list/new-conversation";

export function EmptyInboxPane() {
  return (
    <EmptyState icon={Lock} title="Your sealed inbox" action={<NewConversationButton />}>
      Write to any name. Only the two of you can read it, and it arrives even while they are offline.
    </EmptyState>
  );
}
