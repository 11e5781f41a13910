import { reportsSchema } from "@/lib/a2a/model/work";
import { setRunnerSeen } from "@/lib/server/a2a/endpoints";
import { requireEndpoint } from "@/lib/server/a2a/manage";
import { parseInput, readJson, route } from "@/lib/server/route";
import { takeReports } from "@/lib/server/tasks/work";

export const POST = route(async (call) => {
  const endpoint = await requireEndpoint(call);
  const { reports } = parseInput(reportsSchema, await readJson(call.request));
  await setRunnerSeen(call.db, endpoint);
  return { verdicts: await takeReports(call.host.log, endpoint.id, reports) };
});
