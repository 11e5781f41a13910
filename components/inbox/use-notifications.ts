import { useEffect, useRef } from "react";
import { useNavigate } from "@/components/shell/navigation";
import { paths } from "@/components/shell/paths";
import { isOwn } from "@/lib/client/conversations";
import { useMail, useReadable } from "./mail-context";

const KEY = "hermes.notifications";
const MOST_AT_ONCE = 3;

/** Notifications need a secure context (HTTPS or localhost), and some phones lack them. */
export const canNotify = (): boolean => "Notification" in window && window.isSecureContext;

export const wantsNotifications = (): boolean =>
  canNotify() && Notification.permission === "granted" && localStorage.getItem(KEY) === "on";

export async function setNotifications(on: boolean): Promise<void> {
  if (on && (await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser does not let this site notify you. Allow it in the site’s settings.");
  }
  localStorage.setItem(KEY, on ? "on" : "off");
}

/** Notifies of new messages while unfocused. It omits their text, because the OS stores notifications. */
export function useNotifications(): void {
  const conversations = useReadable();
  const head = useMail(({ tip }) => tip?.number);
  const navigate = useNavigate();
  const since = useRef<number>(undefined);
  const announced = useRef(new Set<string>());

  useEffect(() => {
    since.current ??= head;
    const from = since.current;
    if (from === undefined) return;
    const fresh = conversations
      .map(({ last }) => last)
      .filter(({ pointer }) => pointer.block > from)
      .filter(({ pointer }) => announced.current.size < announced.current.add(pointer.root).size)
      .filter((message) => !isOwn(message));
    if (!wantsNotifications() || document.hasFocus()) return;
    for (const message of fresh.slice(0, MOST_AT_ONCE)) {
      const { envelope, reader, peer, biome } = message;
      const body = biome ? `New post in ${biome}` : `New message for ${reader}`;
      // The tag leaves one notification per conversation, however many tabs are open.
      new Notification(envelope.from, { body, tag: `${reader} ${peer}`, icon: "/icon.svg" }).onclick = () => {
        window.focus();
        navigate(paths.message(message));
      };
    }
  }, [conversations, head, navigate]);
}
