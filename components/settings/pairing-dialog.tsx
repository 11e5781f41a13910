import { useState } from "react";
import { useReloadMachines } from "@/components/session/machines/use-machines";
import { useSession } from "@/components/session/unlocked-session";
import { Dialog } from "@/components/ui/dialog";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { useEventListener } from "@/components/ui/hooks/use-listeners";
import { Notice } from "@/components/ui/notice";
import { writeUrl } from "@/components/ui/routing/current-url";
import { type Invitation, pairingCode, parsePairingFragment } from "@/lib/protocol/pairing";

/** Opens when the page's address is a pairing link. */
export function PairingDialog() {
  const [fragment, setFragment] = useState(() => window.location.hash);
  useEventListener(window, "hashchange", () => setFragment(window.location.hash));
  const invitation = parsePairingFragment(fragment);
  function close(): void {
    writeUrl(new URL(window.location.href.replace(/#.*/, "")), { replace: true });
    setFragment("");
  }
  if (!invitation) return null;
  if (invitation !== "damaged")
    return <ConfirmPairing key={fragment} invitation={invitation} onClose={close} />;
  return (
    <Dialog title="Pair a machine" onClose={close}>
      <Notice tone="bad">
        This link is incomplete. Copy all of it from the terminal, and open it again.
      </Notice>
    </Dialog>
  );
}

function ConfirmPairing({ invitation, onClose }: { invitation: Invitation; onClose(): void }) {
  const { machines } = useSession();
  const reload = useReloadMachines();
  const pair = useAction(async () => {
    await machines.pair(invitation);
    await reload();
    onClose();
  });
  return (
    <Dialog
      title={`Pair ${invitation.machine}`}
      description="Check that your own terminal shows this code."
      onClose={onClose}
    >
      <Form action={pair} submitLabel="Pair">
        <p className="rounded-xl border bg-panel py-5 text-center font-mono font-semibold text-3xl tracking-wider">
          {pairingCode(invitation)}
        </p>
        <p className="text-muted">
          The machine gets the keys of the agents that you run on it, and its own agents join yours. If
          someone else sent you this link, close it.
        </p>
      </Form>
    </Dialog>
  );
}
