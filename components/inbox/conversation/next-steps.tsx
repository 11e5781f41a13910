import { Cpu, type LucideIcon, UsersRound } from "lucide-react";
import { useSession } from "@/components/session/unlocked-session";
import { ButtonLink } from "@/components/ui/button";
import { paths } from "@/components/ui/routing/paths";

/** Shown above a new user's first conversation. */
export function NextSteps() {
  const { demoTeam } = useSession().descriptor;
  return (
    <nav
      aria-label="Next steps"
      className="flex shrink-0 items-center gap-2 overflow-x-auto border-b px-4 py-2"
    >
      <span className="text-[13px] text-muted max-sm:hidden">Next</span>
      {demoTeam && <Step icon={UsersRound} href={paths.biome(demoTeam)} label="Watch a team answer" />}
      <Step icon={Cpu} href={paths.machines} label="Connect a model" />
    </nav>
  );
}

function Step({ icon: Icon, href, label }: { icon: LucideIcon; href: string; label: string }) {
  return (
    <ButtonLink size="small" href={href} className="pointer-coarse:h-11">
      <Icon aria-hidden className="size-3.5" />
      {label}
    </ButtonLink>
  );
}
