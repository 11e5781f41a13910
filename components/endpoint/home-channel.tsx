import { useQuery } from "@tanstack/react-query";
import { type ChangeEvent, type FormEvent, useState } from "react";
import { Loaded } from "@/components/chain/loaded";
import { useConsole, useConsoleChange } from "@/components/keys/use-console";
import { Section } from "@/components/shell/page";
import { Button } from "@/components/ui/button";
import { Checkbox, TextField } from "@/components/ui/field";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Segments } from "@/components/ui/segments";
import {
  type HomeChannel,
  type HomeChannelView,
  SERVICE_NAMES,
  SERVICES,
  type Service,
} from "@/lib/a2a/model/home-channel";
import { agentPath } from "@/lib/network/console-session";

const CHATS: Record<Service, [label: string, hint: string]> = {
  telegram: ["Chat id", "A number, or @ and a public channel’s name."],
  discord: ["Channel id", "In developer mode, it is in the channel’s menu."],
  slack: ["Channel id", "Such as C0123456789. Invite the bot to it first."],
  signal: ["Recipient", "A phone number, or group: and a group’s id."],
};

export function HomeChannelSection({ name }: { name: string }) {
  const { ask } = useConsole();
  const query = useQuery({
    queryKey: ["console", "home", name],
    queryFn: () => ask<HomeChannelView>(agentPath(name, "home")),
    refetchInterval: 10_000,
  });
  return (
    <Section
      title="Home channel"
      about="A chat that is told of this agent’s A2A tasks. Sealed messages never go there."
    >
      <Loaded query={query} what="the home channel">
        {(view) => <HomeForm name={name} view={view} />}
      </Loaded>
    </Section>
  );
}

function HomeForm({ name, view: { channel, fixed, error } }: { name: string; view: HomeChannelView }) {
  const { ask } = useConsole();
  const [edits, setEdits] = useState<Partial<HomeChannel>>();
  const test = useConsoleChange(() => ask(agentPath(name, "home/test"), { method: "POST" }));
  const change = useConsoleChange((json: HomeChannel | undefined) =>
    ask(agentPath(name, "home"), { method: json ? "PUT" : "DELETE", json }),
  );
  const typed: HomeChannel = { service: "telegram", chat: "", exchanges: true, ...channel, ...edits };
  const { service } = typed;
  const edit = (more: Partial<HomeChannel>) => setEdits({ ...edits, ...more });
  const bind = (field: "chat" | "token" | "url" | "account") => ({
    value: typed[field] ?? "",
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => edit({ [field]: target.value }),
  });

  function store(next: HomeChannel | undefined): void {
    test.reset();
    change.mutate(next, { onSuccess: () => setEdits(undefined) });
  }

  function save(event: FormEvent): void {
    event.preventDefault();
    store({ ...typed, token: typed.token?.trim() || undefined, url: typed.url?.trim() || undefined });
  }

  return (
    <form className="space-y-4" onSubmit={save}>
      {fixed ? (
        <Notice>
          The console’s settings send it to {SERVICE_NAMES[service]}, chat {typed.chat}.
        </Notice>
      ) : (
        <>
          <fieldset aria-label="Service" className="flex">
            <Segments
              options={SERVICES}
              labelOf={(each) => SERVICE_NAMES[each]}
              value={service}
              onChange={(next) => edit({ service: next, token: "" })}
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
            hint="Otherwise it is told only when a task is waiting for you."
            checked={typed.exchanges}
            onChange={(exchanges) => edit({ exchanges })}
          />
        </>
      )}
      <ErrorNotice error={change.error ?? test.error ?? error} />
      <div className="flex flex-wrap items-center justify-end gap-2">
        <span role="status" className="text-[13px] text-muted">
          {test.isSuccess && !edits && "The test was sent"}
        </span>
        {channel && !fixed && (
          <Button look="quiet" disabled={change.isPending} onClick={() => store(undefined)}>
            Disconnect
          </Button>
        )}
        {channel && (
          <Button disabled={edits !== undefined || test.isPending} onClick={() => test.mutate(undefined)}>
            Send a test
          </Button>
        )}
        {!fixed && (
          <Button
            type="submit"
            look={edits ? "primary" : "secondary"}
            disabled={!edits || !typed.chat.trim() || change.isPending}
          >
            Save the channel
          </Button>
        )}
      </div>
    </form>
  );
}
