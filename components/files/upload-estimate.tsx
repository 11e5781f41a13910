import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { useSession } from "@/components/session/unlocked-session";
import { sessionClient } from "@/lib/api/console-session";
import { blobsApi } from "@/lib/api/network";
import type { Agent } from "@/lib/client/agent";
import type { FileSource } from "@/lib/client/files/file-source";
import { describeUpload } from "@/lib/client/files/upload-cost";
import { isLocalNetwork } from "@/lib/network/config";

type Props = { agent: Agent; files: FileSource[]; className?: string };

/** What storing a draft's files costs, and whether the day's quota has room. Hidden on the local network. */
export function UploadEstimate({ agent: { signer, identity, network }, files, className }: Props) {
  const { session } = useSession();
  const sizes = files.flatMap(({ sealed, size = 0 }) => (sealed ? [] : size));
  const enabled = sizes.length > 0 && !isLocalNetwork(network.config);
  const api = sessionClient(session, signer);
  const { data, isError } = useQuery({
    queryKey: ["upload-allowance", identity.name],
    queryFn: () => api(blobsApi.allowance, { query: { as: identity.name } }),
    enabled,
    // Asking may need a sign-in, and a wallet prompt that was declined must not come back by itself.
    retry: false,
    refetchOnWindowFocus: false,
  });
  if (!enabled) return null;
  const estimate = data && describeUpload(sizes, data);
  return (
    <p
      role="status"
      className={clsx(
        "min-h-[1lh] text-xs",
        estimate?.fits === false ? "text-warn" : "text-muted",
        className,
      )}
    >
      {estimate?.text ?? (isError && "The price of storage and the quota cannot be read.")}
    </p>
  );
}
