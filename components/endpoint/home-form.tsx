import type { ChangeEvent } from "react";
import { useConsole, useConsoleChange } from "@/components/keys/use-console";
import { useFormDraft } from "@/components/keys/use-draft";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { Checkbox, TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Segments } from "@/components/ui/segments";
import { useAction } from "@/components/ui/use-action";
import {
  type HomeChannel,
  type HomeChannelView,
  homeChannelSchema,
  SERVICE_NAMES,
  SERVICES,
  type Service,
} from "@/lib/a2a/model/home-channel";
import type { Identity } from "@/lib/client/agent";
import type { ConsoleRequest } from "@/lib/network/console-request";
import { agentPath } from "@/lib/network/console-session";
import { problemOf } from "./typed";

const CHATS: Record<Service, [label: string, hint: string]> = {
  telegram: ["Chat id", "A number, or @ and a public channel’s name."],
  discord: ["Channel id", "In developer mode, it is in the channel’s menu."],
  slack: ["Channel id", "Such as C0123456789. Invite the bot to it first."],
  signal: ["Recipient", "A phone number, or group: and a group’s id."],
};

type Fields = Required<HomeChannel>;
type Typed = "chat" | "token" | "url" | "account";

const BLANK: Fields = { service: "telegram", chat: "", token: "", url: "", account: "", exchanges: true };

export function HomeForm({
  identity,
  view: { channel, fixed, error },
}: {
  identity: Identity;
  view: HomeChannelView;
}) {
  const { ask } = useConsole();
  const path = agentPath(identity.name, "home");
  const draft = useFormDraft<Fields>(identity, "home channel", { ...BLANK, ...channel });
  const { values, edits, edited, edit } = draft;
  const { service } = values;
  const { mutateAsync } = useConsoleChange(([to, request]: [string, ConsoleRequest]) => ask(to, request));
  const test = useAction(() => mutateAsync([`${path}/test`, { method: "POST" }]));

  const shown: Typed[] = service === "signal" ? ["chat", "url", "account"] : ["chat", "token"];
  const problemIn = (field: Typed) =>
    values[field].trim() ? problemOf(homeChannelSchema.shape[field].safeParse(values[field])) : undefined;
  const bind = (field: Typed) => ({
    value: values[field],
    error: problemIn(field),
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => edit({ [field]: target.value }),
  });

  const store = useAction(async (request: ConsoleRequest) => {
    test.reset();
    await mutateAsync([path, request]);
    draft.discard();
  });
  function save(): void {
    // If the service is unchanged, PATCH only the edited fields. Otherwise PUT a whole new channel.
    const replaces = channel?.service !== service;
    const fields = replaces ? values : edits;
    const typed = shown.filter((field) => field in fields && (field !== "token" || values.token.trim()));
    const json = {
      ...((replaces || typed.length > 0) && { service }),
      ...Object.fromEntries(typed.map((field) => [field, values[field]])),
      exchanges: fields.exchanges,
    };
    store.run({ method: replaces ? "PUT" : "PATCH", json });
  }

  const testing = (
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
          The console’s settings send it to {SERVICE_NAMES[channel?.service ?? service]}, chat {channel?.chat}
          .
        </Notice>
        <ErrorNotice error={test.error ?? error} />
        <div className="flex flex-wrap items-center justify-end gap-2">{testing}</div>
      </>
    );

  const secondary = (
    <>
      {testing}
      {edited && (
        <Button look="quiet" disabled={store.pending} onClick={draft.discard}>
          Discard
        </Button>
      )}
      {channel && !edited && (
        <ActionButton look="quiet" action={{ ...store, run: () => store.run({ method: "DELETE" }) }}>
          Disconnect
        </ActionButton>
      )}
    </>
  );
  const lacksUrl = service === "signal" && !values.url.trim();
  return (
    <>
      {!test.error && <ErrorNotice error={error} />}
      <Form
        action={{ ...store, run: save, error: store.error ?? test.error }}
        submit="Save the channel"
        incomplete={!edited || !values.chat.trim() || lacksUrl || shown.some(problemIn)}
        secondary={secondary}
      >
        <fieldset disabled={store.pending} className="min-w-0 space-y-4">
          <fieldset aria-label="Service" className="flex">
            <Segments
              options={SERVICES}
              labelOf={(each) => SERVICE_NAMES[each]}
              value={service}
              onChange={(next) => next !== service && edit({ service: next, token: "" })}
            />
          </fieldset>
          <div className="grid gap-4 sm:grid-cols-2">
            <TextField label={CHATS[service][0]} hint={CHATS[service][1]} {...bind("chat")} />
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
          <Checkbox
            label="Mirror every exchange"
            hint="Otherwise the chat is notified only when a task is waiting for you."
            checked={values.exchanges}
            onChange={(exchanges) => edit({ exchanges })}
          />
        </fieldset>
      </Form>
    </>
  );
}
