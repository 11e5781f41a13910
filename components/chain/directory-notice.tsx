import type { ReactNode } from "react";
import { useMail } from "@/components/inbox/mail-context";
import { Notice } from "@/components/ui/notice";

/** Says that a list may be incomplete, and what to do about it. */
export function DirectoryNotice({ children }: { children: ReactNode }) {
  if (!useMail(({ directoryPartial }) => directoryPartial)) return null;
  return (
    <Notice>This network’s provider does not allow the search that fills the directory. {children}</Notice>
  );
}
