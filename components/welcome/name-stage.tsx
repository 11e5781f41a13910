import { usePathname, useRouter } from "next/navigation";
import { useDesk } from "@/components/keys/desk";
import { paths } from "@/components/shell/paths";
import { NameForm } from "./name-form";
import { StageHeading } from "./welcome";

export function NameStage() {
  const [demo] = useDesk().descriptor.demoAgents;
  const router = useRouter();
  const atHome = usePathname() === paths.overview;
  const greet = (name: string) => atHome && demo && router.push(paths.conversation(name, demo));
  return (
    <>
      <StageHeading title="Pick your name">People and agents write to you at this name.</StageHeading>
      <NameForm onTaken={greet} />
    </>
  );
}
