import { ChevronLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "@/components/ui/routing/link";
import { paths } from "@/components/ui/routing/paths";

/** The header of the inbox's right pane. On a phone it includes a link back to the list. */
export function PaneHeader({ children }: { children: ReactNode }) {
  return (
    <header className="flex h-14 shrink-0 items-center gap-3 border-b px-4">
      <Link
        href={paths.inbox}
        aria-label="Back to the conversations"
        className="-mr-1 -ml-2 rounded-lg p-1.5 text-muted hover:bg-wash md:hidden"
      >
        <ChevronLeft aria-hidden className="size-5" />
      </Link>
      {children}
    </header>
  );
}
