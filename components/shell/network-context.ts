import { createRequiredContext } from "@/components/ui/required-context";
import type { ConsoleConnection } from "@/lib/client/console";

export const [NetworkContext, useNetwork] =
  createRequiredContext<Pick<ConsoleConnection, "descriptor" | "network">>("The network");
