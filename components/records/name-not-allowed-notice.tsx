import { useQuery } from "@tanstack/react-query";
import { useDebounced } from "@/components/ui/hooks/use-debounced";
import { Notice } from "@/components/ui/notice";
import { requestConsole } from "@/lib/api/console-request";
import { agentApiPath } from "@/lib/api/console-session";

/** Warns that a name is not on this console's allow list, so it could receive but not send. */
export function NameNotAllowedNotice({ name }: { name: string }) {
  const debouncedName = useDebounced(name);
  const { data } = useQuery({
    queryKey: ["allowed", debouncedName],
    queryFn: async (): Promise<{ why?: string }> =>
      (await requestConsole(new URL(agentApiPath(debouncedName, "allowed"), window.location.origin))).json(),
  });
  return data?.why && <Notice tone="warn">{data.why} Until then it can receive, but not send.</Notice>;
}
