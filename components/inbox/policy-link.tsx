import Link from "next/link";
import { paths } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button";

export function PolicyLink({ agent, size = "small" }: { agent: string; size?: "small" | "medium" }) {
  return (
    <Link href={paths.agent(agent, "policy")} prefetch={false} className={buttonClass({ size })}>
      Open the policy
    </Link>
  );
}
