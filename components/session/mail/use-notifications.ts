import { useEffect, useRef } from "react";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import { lastIncomingMessage } from "@/lib/client/conversations/conversations";
import { useMailState, useReadableConversations } from "./mail-context";

const STORAGE_KEY = "hermes.notifications";
const MAX_NOTIFICATIONS = 3;

/** Notifications need a secure context (HTTPS or localhost), and some phones lack them. */
export const canNotify = (): boolean => "Notification" in window && window.isSecureContext;

export const areNotificationsEnabled = (): boolean =>
  canNotify() && Notification.permission === "granted" && localStorage.getItem(STORAGE_KEY) === "on";

export async function setNotificationsEnabled(on: boolean): Promise<void> {
  if (on && (await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser does not let this site notify you. Allow it in the site’s settings.");
  }
  localStorage.setItem(STORAGE_KEY, on ? "on" : "off");
}

/** Notifies of new messages while unfocused. It omits their text, because the OS stores notifications. */
export function useDesktopNotifications(): void {
  const conversations = useReadableConversations();
  const head = useMailState(({ tip }) => tip?.number);
  const navigate = useNavigate();
  const startBlock = useRef<number>(undefined);
  const notifiedRoots = useRef(new Set<string>());

  useEffect(() => {
    startBlock.current ??= head;
    const from = startBlock.current;
    if (from === undefined) return;
    // Not simply the last message, which may be a runner's quick reply.
    const fresh = conversations
      .flatMap((conversation) => lastIncomingMessage(conversation) ?? [])
      .filter(({ pointer }) => pointer.block > from)
      .filter(({ pointer }) => notifiedRoots.current.size < notifiedRoots.current.add(pointer.root).size);
    if (!areNotificationsEnabled() || document.hasFocus()) return;
    for (const message of fresh.slice(0, MAX_NOTIFICATIONS)) {
      const { envelope, reader, peer, biome } = message;
      const body = biome ? `New post in ${biome}` : `New message for ${reader}`;
      try {
        // The tag leaves one notification per conversation, however many tabs are open.
        const options = { body, tag: `${reader} ${peer}`, icon: "/icon.svg" };
        new Notification(envelope.from, options).onclick = () => {
          window.focus();
          navigate(paths.message(message));
        };
      } catch {
        // Chrome for Android has `Notification`, but lets only a service worker create one.
        void setNotificationsEnabled(false);
      }
    }
  }, [conversations, head, navigate]);
}
