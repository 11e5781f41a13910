import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { useMailState } from "./mail-context";

/** Warns that a list of agents or biomes may be incomplete. `children` says what to do about it. */
export function PartialDirectoryNotice({ children }: { children: ReactNode }) {
  if (!useMailState(({ directoryPartial }) => directoryPartial)) return null;
  return (
    <Notice>
      This network’s RPC provider does not allow the search for all agents and biomes. {children}
    </Notice>
  );
}
