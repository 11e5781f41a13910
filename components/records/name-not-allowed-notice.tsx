import { useQuery } from "@tanstack/react-query";
import { useDebounced } from "@/components/ui/hooks/use-debounced";
import { Notice } from "@/components/ui/notice";
import { anonymousClient } from "@/lib/api/client";
import { networkApi } from "@/lib/api/network";

/** Warns that a name is not on this console's allow list, so it could receive but not send. */
export function NameNotAllowedNotice({ name }: { name: string }) {
  const debouncedName = useDebounced(name);
  const { data } = useQuery({
    queryKey: ["allowed", debouncedName],
    queryFn: () => anonymousClient(window.location.origin)(networkApi.allowed, { name: debouncedName }),
  });
  return data?.why && <Notice tone="warn">{data.why} Until then it can receive, but not send.</Notice>;
}
