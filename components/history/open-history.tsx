"use client";

import { useRouter } from "next/navigation";
import { type FormEvent, useState } from "react";
import { useDesk } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { PageBody, PageHeader, Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { SelectField, TextField } from "@/components/ui/field";
import { explain } from "@/lib/network/errors";
import { parseRoot } from "@/lib/protocol/root";

export function OpenHistoryPage() {
  const names = useDesk().agents.map(({ identity }) => identity.name);
  const [reader, setReader] = useState(useActingAs()?.identity.name ?? names[0] ?? "");
  const [error, setError] = useState<string>();
  const router = useRouter();

  function open(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    try {
      router.push(
        paths.history(reader, parseRoot("This", `${new FormData(event.currentTarget).get("root")}`)),
      );
    } catch (cause) {
      setError(explain(cause));
    }
  }

  return (
    <>
      <PageHeader title="History" />
      <PageBody narrow>
        <Section
          title="Walk a chain"
          about="Each sender keeps a signed chain of what they have written. Open one from any message, or paste a root here."
        >
          <form onSubmit={open} className="flex flex-col gap-4">
            <TextField
              label="Root"
              name="root"
              placeholder="0x…"
              hint="The root of a message, a history link or a pinned context."
              error={error}
              onChange={() => setError(undefined)}
            />
            {names.length > 1 && (
              <SelectField
                label="Read as"
                options={names}
                value={reader}
                onChange={(event) => setReader(event.target.value)}
              />
            )}
            <Button type="submit" look="primary" className="self-end">
              Walk
            </Button>
          </form>
        </Section>
      </PageBody>
    </>
  );
}
