import { X } from "lucide-react";
import { type FormEvent, useState } from "react";
import { useJudgePeer } from "@/components/inbox/use-standing";
import { useAllSettings } from "@/components/keys/use-settings";
import { Section } from "@/components/shell/page";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { listNames, Name } from "@/components/ui/name";
import { Rows } from "@/components/ui/table";
import type { Agent } from "@/lib/client/agent";
import { parseNameList } from "@/lib/client/name-list";
import { useOwnNames } from "./accept-own";

export function AcceptedSection({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const own = useOwnNames();
  const judge = useJudgePeer(agent);
  const [typed, setTyped] = useState("");
  const { names, invalid } = parseNameList(typed, "eth");
  const accepted = Object.entries(useAllSettings()[name]?.peers ?? {}).flatMap(([peer, standing]) =>
    standing === "accepted" && !own.includes(peer) ? peer : [],
  );

  function accept(event: FormEvent): void {
    event.preventDefault();
    for (const each of names) judge(each, "accepted");
    setTyped("");
  }

  return (
    <Section
      title="Whom the runner answers"
      about="Anyone can write to a name, or add it to a biome. Only these reach your program."
    >
      <Rows label="Accepted">
        <li>
          Your own agents and biomes <Badge>Always</Badge>
        </li>
        {accepted.map((peer) => (
          <li key={peer}>
            <Name name={peer} />
            <IconButton
              icon={X}
              label={`Stop answering ${peer}`}
              className="ml-auto"
              onClick={() => judge(peer)}
            />
          </li>
        ))}
      </Rows>
      <form className="flex items-start gap-2 *:first:flex-1" onSubmit={accept}>
        <TextField
          label="Another agent or biome"
          placeholder="name.eth"
          error={invalid.length > 0 ? `${listNames(invalid)} cannot be a name.` : undefined}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button
          type="submit"
          size="large"
          className="mt-6.5"
          disabled={names.length === 0 || invalid.length > 0}
        >
          Accept
        </Button>
      </form>
    </Section>
  );
}
