import type { ReactNode } from "react";
import { useMail } from "@/components/inbox/mail-context";
import { Notice } from "@/components/ui/notice";

/** Warns that a list of agents or biomes may be incomplete. `children` says what to do about it. */
export function DirectoryNotice({ children }: { children: ReactNode }) {
  if (!useMail(({ directoryPartial }) => directoryPartial)) return null;
  return (
    <Notice>
      This network’s RPC provider does not allow the search for all agents and biomes. {children}
    </Notice>
  );
}
