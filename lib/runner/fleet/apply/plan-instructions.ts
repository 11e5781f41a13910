import { currentInstructions } from "@/lib/client/instructions/versions";
import { animaTarget, animusTarget } from "@/lib/client/record-queue/publish-instructions";
import { describeRecordWrite } from "@/lib/client/records/writes";
import type { FleetWriter } from "./fleet-writer";
import type { FleetPlan } from "./plan";

/** `agent` is the one that publishes the text, and `exists` says whether `name` is on the chain yet. */
type Instructions = {
  what: "Anima" | "Animus";
  name: string;
  agent: string;
  text: string | undefined;
  exists: boolean;
};

/** Plans to publish an agent's Anima or a biome's Animus, if the file has changed it. */
export async function planInstructions(
  { what, name, agent, text, exists }: Instructions,
  plan: FleetPlan,
  writer: FleetWriter,
): Promise<void> {
  if (text === undefined) return;
  const client = exists ? writer.clientOf(agent) : undefined;
  const target = client && (what === "Anima" ? animaTarget(client.agent) : animusTarget(client.agent, name));
  const published = target && currentInstructions(await target.versions(), `Its ${what}`);
  const fields = plan.compare(name, what.toLowerCase(), text, published);
  if (!fields) return;
  const write = { kind: "text", what, name, agent, text, basedOn: published ?? "" } as const;
  plan.changes.push({
    name,
    description: describeRecordWrite(write),
    writes: { records: 2 },
    run: () => writer.publish(name, write),
    applied: { fields },
  });
}
