import Link from "next/link";
import { buttonClass } from "@/components/ui/button";
import { paths } from "@/components/ui/routing/paths";

export function PolicyLink({ agent, size = "small" }: { agent: string; size?: "small" | "medium" }) {
  return (
    <Link href={paths.agent(agent, "policy")} prefetch={false} className={buttonClass({ size })}>
      Open the policy
    </Link>
  );
}
