import { ButtonLink } from "@/components/ui/button";
import { paths } from "@/components/ui/routing/paths";

export function PolicyLink({ agent, size = "small" }: { agent: string; size?: "small" | "medium" }) {
  return (
    <ButtonLink href={paths.agent(agent, "policy")} size={size}>
      Open the policy
    </ButtonLink>
  );
}
