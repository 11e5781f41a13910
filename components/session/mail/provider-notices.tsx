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

export function MissingLogsNotice({ className }: { className?: string }) {
  return (
    <Notice tone="warn" className={className}>
      <strong className="font-medium">Older messages, biomes and agents may be missing.</strong> This
      console’s RPC provider has dropped old logs. Set{" "}
      <code className="whitespace-nowrap">HERMES_RPC_URL</code> to one that keeps them.
    </Notice>
  );
}
