import { useRouter } from "next/navigation";
import { useState } from "react";
import { useActingAs } from "@/components/session/acting-as";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { useSession } from "@/components/session/unlocked-session";
import { SelectField, TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { parseRoot } from "@/lib/protocol/root";

export function OpenHistoryPage() {
  const names = useSession().agentNames;
  const [reader, setReader] = useState(useActingAs()?.identity.name ?? names[0] ?? "");
  const [root, setRoot] = useTextDraft(undefined, "history root");
  const router = useRouter();
  const open = useAction(() => {
    router.push(paths.history(reader, parseRoot("This", root)));
    setRoot("");
  });

  return (
    <>
      <PageHeader title="History" />
      <PageBody narrow>
        <Section
          title="Walk a chain"
          description="Each sender keeps a signed chain of what they have written. Open one from any message, or paste a root here."
        >
          <Form action={open} submitLabel="Walk">
            <TextField
              label="Root"
              placeholder="0x…"
              hint="The root of a message, a history link or a pinned context."
              value={root}
              onChange={(value) => {
                setRoot(value);
                open.reset();
              }}
            />
            {names.length > 1 && (
              <SelectField label="Read as" options={names} value={reader} onChange={setReader} />
            )}
          </Form>
        </Section>
      </PageBody>
    </>
  );
}
