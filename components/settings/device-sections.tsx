import { openDB } from "idb";
import { Lock, Trash2 } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import {
  areNotificationsEnabled,
  canNotify,
  setNotificationsEnabled,
} from "@/components/session/mail/use-notifications";
import { useVault } from "@/components/session/state/vault-context";
import { useSession } from "@/components/session/unlocked-session";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatNameList } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { Switch } from "@/components/ui/switch";
import { formatError } from "@/lib/network/errors";

/** Clears the stores, because deleting an IndexedDB database blocks while any other tab has it open. */
async function clearDatabases(networkId: string): Promise<void> {
  const names = (await indexedDB.databases()).flatMap(({ name }) =>
    name?.endsWith(`-${networkId}`) ? name : [],
  );
  await Promise.all(
    names.map(async (name) => {
      const db = await openDB(name);
      await Promise.all([...db.objectStoreNames].map((store) => db.clear(store))).finally(() => db.close());
    }),
  );
}

export function DeviceSections() {
  const { descriptor, agentListState } = useSession();
  const list = useStore(agentListState);
  const unsaved = list.unsaved.filter((name) => list.imported.includes(name));
  const { lock } = useVault();
  const [clearing, setClearing] = useState(false);

  function clear(): void {
    lock();
    // An alert, because locking has replaced this screen.
    clearDatabases(descriptor.networkId).catch((error) =>
      window.alert(`This device is locked, but could not be cleared. ${formatError(error)}`),
    );
  }

  return (
    <>
      <Section
        title="Lock"
        description="Wipes your agents’ keys from this browser, in every tab. Unlocking brings them back, imported ones too. Each agent that sends from your wallet needs one more signature."
        action={
          <Button icon={Lock} onClick={lock}>
            Lock
          </Button>
        }
      />
      <Section
        title="Clear this device"
        description="Locks, and also removes the encrypted messages, drafts and unsent messages that this browser keeps."
        action={
          <Button variant="danger" icon={Trash2} onClick={() => setClearing(true)}>
            Clear this device
          </Button>
        }
      />
      {clearing && (
        <ConfirmDialog
          title="Clear this device"
          confirmLabel="Clear"
          onConfirm={clear}
          onClose={() => setClearing(false)}
        >
          <p>
            Drafts, unsent messages, and changes that are not published or saved yet are lost. Everything that
            was sent or received comes back when you unlock. The built-in wallet stays, since nothing could
            bring it back.
          </p>
          {unsaved.length > 0 && (
            <Notice tone="warn">
              The console does not have {formatNameList(unsaved)} yet. Export the key file first, or you will
              need the one that you imported.
            </Notice>
          )}
        </ConfirmDialog>
      )}
    </>
  );
}

export function NotificationsSection() {
  const { run, error } = useAction(setNotificationsEnabled);
  const description = canNotify()
    ? "Says who has written, while the console is open in the background. It never shows the text."
    : "Not available here. Desktop notifications need HTTPS, or a console on this machine.";
  const toggle = <Switch label="Desktop notifications" checked={areNotificationsEnabled()} onChange={run} />;
  return (
    <Section title="Desktop notifications" description={description} action={canNotify() && toggle}>
      <ErrorNotice error={error} />
    </Section>
  );
}
