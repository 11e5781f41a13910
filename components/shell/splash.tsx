import { Logo } from "@/components/ui/logo";
import { Loading } from "@/components/ui/states";

export function Splash() {
  return (
    <Loading what="Hermes Console" className="grid h-dvh place-items-center bg-panel">
      <div className="motion-safe:animate-pulse">
        <Logo />
      </div>
    </Loading>
  );
}
