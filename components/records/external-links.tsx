import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { useNetwork } from "@/components/session/state/network-context";
import { buttonClass } from "@/components/ui/button";
import { CopyableHash } from "@/components/ui/copy";
import { DetailItem } from "@/components/ui/detail-list";
import { EnsAppRequiredError } from "@/lib/network/ens/claim";

/** A link to the ENS app if `error` must be resolved there. Otherwise `undefined`. */
export function renderEnsAppLink(error: unknown): ReactNode {
  if (!(error instanceof EnsAppRequiredError) || !error.url) return undefined;
  return (
    <a href={error.url} target="_blank" rel="noreferrer" className={buttonClass({ size: "small" })}>
      Open the ENS app
      <ExternalLink aria-hidden className="size-3.5" />
    </a>
  );
}

/** A `DetailItem` for an address or transaction hash, linked to the block explorer if the network has one. */
export function ExplorerItem({ name, value, what }: { name: string; value: string; what: string }) {
  const { explorerUrl } = useNetwork().descriptor;
  return (
    <DetailItem name={name}>
      <span className="inline-flex items-center gap-1">
        <CopyableHash value={value} what={what} />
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
    </DetailItem>
  );
}
