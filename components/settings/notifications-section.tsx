import {
  areNotificationsEnabled,
  canNotify,
  setNotificationsEnabled,
} from "@/components/session/mail/use-notifications";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { Switch } from "@/components/ui/switch";

export function NotificationsSection() {
  const { run, error } = useAction(setNotificationsEnabled);
  return (
    <Section
      title="Desktop notifications"
      description={
        canNotify()
          ? "Says who has written, while the console is open in the background. It never shows the text."
          : "Not available here. Desktop notifications need HTTPS, or a console on this machine."
      }
      action={
        canNotify() && (
          <Switch label="Desktop notifications" checked={areNotificationsEnabled()} onChange={run} />
        )
      }
    >
      <ErrorNotice error={error} />
    </Section>
  );
}
