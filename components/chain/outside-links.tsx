import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { useNetwork } from "@/components/shell/network-context";
import { buttonClass } from "@/components/ui/button";
import { Hash } from "@/components/ui/copy";
import { EnsAppError } from "@/lib/network/ens-claims";

/** The way on from an error that sends the user to the ENS app. */
export function ensAppLink(error: unknown): ReactNode {
  if (!(error instanceof EnsAppError) || !error.url) return undefined;
  return (
    <a href={error.url} target="_blank" rel="noreferrer" className={buttonClass({ size: "small" })}>
      Open the ENS app
      <ExternalLink aria-hidden className="size-3.5" />
    </a>
  );
}

/** An address or a transaction, with a link to it where the network has an explorer. */
export function OnChain({ value, what }: { value: string; what: string }) {
  const { explorerUrl } = useNetwork().descriptor;
  return (
    <span className="inline-flex items-center gap-1">
      <Hash value={value} what={what} />
      {explorerUrl && (
        <a
          href={`${explorerUrl.replace(/\/$/, "")}/${value.length > 42 ? "tx" : "address"}/${value}`}
          target="_blank"
          rel="noreferrer"
          aria-label={`See the ${what} in the explorer`}
          className="grid size-6 place-items-center rounded-md text-muted hover:bg-wash hover:text-ink"
        >
          <ExternalLink aria-hidden className="size-3.5" />
        </a>
      )}
    </span>
  );
}
