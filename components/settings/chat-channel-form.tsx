import { useConsoleMutation } from "@/components/session/hooks/use-console";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { Checkbox, TextField } from "@/components/ui/field";
import { firstErrorMessage } from "@/components/ui/field-parsers";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { SegmentedControl } from "@/components/ui/segmented-control";
import {
  CHAT_SERVICE_NAMES,
  CHAT_SERVICES,
  type ChatService,
  type HomeChannel,
  type HomeChannelView,
  homeChannelSchema,
} from "@/lib/api/home-channel";
import type { Identity } from "@/lib/client/agent";

const CHAT_FIELD_LABELS: Record<ChatService, [label: string, hint: string]> = {
  telegram: ["Chat id", "A number, or @ and a public channel’s name."],
  discord: ["Channel id", "In developer mode, it is in the channel’s menu."],
  slack: ["Channel id", "Such as C0123456789. Invite the bot to it first."],
  signal: ["Recipient", "A phone number, or group: and a group’s id."],
};

type Fields = Required<HomeChannel>;
type TextFieldName = "chat" | "token" | "url" | "account";

const BLANK: Fields = { service: "telegram", chat: "", token: "", url: "", account: "", exchanges: true };

type Props = {
  view: HomeChannelView;
  /** Whose draft the form keeps. Without it, the wallet's. */
  owner?: Identity;
  draftId: string;
  /** Offers to post every A2A exchange. */
  mirrorsTasks?: boolean;
  onSave(channel: Pick<HomeChannel, "service" | "chat"> & Partial<HomeChannel>): Promise<unknown>;
  onEdit(fields: Partial<HomeChannel>): Promise<unknown>;
  onRemove(): Promise<unknown>;
  onTest(): Promise<unknown>;
};

/** Connects a chat: an agent's home channel, or the fleet's alerts. */
export function ChatChannelForm({
  view: { channel, fixed, error },
  owner,
  draftId,
  mirrorsTasks,
  ...actions
}: Props) {
  const draft = useFormDraft<Fields>(owner, draftId, {
    ...BLANK,
    ...channel,
  });
  const { values, edits, edited, edit } = draft;
  const { service } = values;
  const { mutateAsync } = useConsoleMutation((send: () => Promise<unknown>) => send());
  const test = useAction(() => mutateAsync(actions.onTest));

  const visibleFields: TextFieldName[] =
    service === "signal" ? ["chat", "url", "account"] : ["chat", "token"];
  const errorIn = (field: TextFieldName) =>
    values[field].trim()
      ? firstErrorMessage(homeChannelSchema.shape[field].safeParse(values[field]))
      : undefined;
  const bind = (field: TextFieldName) => ({ ...draft.bind(field), error: errorIn(field) });

  const submit = useAction(async (send: () => Promise<unknown>) => {
    test.reset();
    await mutateAsync(send);
    draft.discard();
  });
  function save(): void {
    // If the service is unchanged, send only the edited fields. Otherwise send a whole new channel.
    const replaces = channel?.service !== service;
    const fields = replaces ? values : edits;
    const sentFields = visibleFields.filter(
      (field) => field in fields && (field !== "token" || values.token.trim()),
    );
    const body = {
      ...((replaces || sentFields.length > 0) && { service }),
      ...Object.fromEntries(sentFields.map((field) => [field, values[field]])),
      exchanges: fields.exchanges,
    };
    submit.run(() =>
      replaces ? actions.onSave({ ...body, service, chat: values.chat }) : actions.onEdit(body),
    );
  }
  const disconnect = () => submit.run(actions.onRemove);

  const testControls = (
    <>
      <span role="status" className="text-[13px] text-muted">
        {edited && !fixed ? "Not saved yet" : test.succeeded && "The test was sent"}
      </span>
      {channel && (
        <ActionButton disabled={edited && !fixed} action={test}>
          Send a test
        </ActionButton>
      )}
    </>
  );
  if (fixed)
    return (
      <>
        <Notice>
          The console’s settings send it to {CHAT_SERVICE_NAMES[channel?.service ?? service]}, chat{" "}
          {channel?.chat}.
        </Notice>
        <ErrorNotice error={test.error ?? error} />
        <div className="flex flex-wrap items-center justify-end gap-2">{testControls}</div>
      </>
    );

  const secondary = (
    <>
      {testControls}
      {edited && (
        <Button variant="quiet" disabled={submit.pending} onClick={draft.discard}>
          Discard
        </Button>
      )}
      {channel && !edited && (
        <ActionButton variant="quiet" action={{ ...submit, run: disconnect }}>
          Disconnect
        </ActionButton>
      )}
    </>
  );
  const lacksUrl = service === "signal" && !values.url.trim();
  const [chatLabel, chatHint] = CHAT_FIELD_LABELS[service];
  return (
    <>
      {!test.error && <ErrorNotice error={error} />}
      <Form
        action={{ ...submit, run: save, error: submit.error ?? test.error }}
        submitLabel="Save the channel"
        incomplete={!edited || !values.chat.trim() || lacksUrl || visibleFields.some(errorIn)}
        secondary={secondary}
      >
        <fieldset disabled={submit.pending} className="min-w-0 space-y-4">
          <fieldset aria-label="Service" className="flex">
            <SegmentedControl
              options={CHAT_SERVICES}
              getLabel={(each) => CHAT_SERVICE_NAMES[each]}
              value={service}
              onChange={(next) => next !== service && edit({ service: next, token: "" })}
            />
          </fieldset>
          <div className="grid gap-4 sm:grid-cols-2">
            <TextField label={chatLabel} hint={chatHint} {...bind("chat")} />
            {service === "signal" ? (
              <>
                <TextField label="signal-cli address" placeholder="http://127.0.0.1:8080" {...bind("url")} />
                <TextField
                  label="Account"
                  hint="The number that it sends from, if the daemon has several."
                  {...bind("account")}
                />
              </>
            ) : (
              <TextField
                label="Bot token"
                type="password"
                autoComplete="new-password"
                hint={
                  channel?.service === service
                    ? "Leave it empty to keep the stored one."
                    : "It is stored encrypted, and never shown again."
                }
                {...bind("token")}
              />
            )}
          </div>
          {mirrorsTasks && (
            <Checkbox
              label="Mirror every exchange"
              hint="Otherwise the chat is notified only when a task is waiting for you."
              checked={values.exchanges}
              onChange={(exchanges) => edit({ exchanges })}
            />
          )}
        </fieldset>
      </Form>
    </>
  );
}
