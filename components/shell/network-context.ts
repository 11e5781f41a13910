import { requiredContext } from "@/components/ui/required-context";
import type { ConsoleLink } from "@/lib/client/console";

export const [NetworkContext, useNetwork] =
  requiredContext<Pick<ConsoleLink, "descriptor" | "network">>("The network");
