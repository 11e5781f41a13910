import { Menu } from "lucide-react";
import { IconButton } from "./button";
import { createRequiredContext } from "./hooks/required-context";

export const [DrawerContext, useOpenDrawer] = createRequiredContext<() => void>("The drawer");

/** Opens the sidebar where the screen is too narrow to show it. */
export function DrawerButton() {
  return (
    <IconButton icon={Menu} label="Open the menu" className="-ml-1.5 lg:hidden" onClick={useOpenDrawer()} />
  );
}
