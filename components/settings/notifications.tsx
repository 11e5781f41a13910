import {
  areNotificationsEnabled,
  canNotify,
  setNotificationsEnabled,
} from "@/components/inbox/use-notifications";
import { Section } from "@/components/shell/page";
import { ErrorNotice } from "@/components/ui/notice";
import { Switch } from "@/components/ui/switch";
import { useAction } from "@/components/ui/use-action";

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
