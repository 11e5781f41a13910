import { JsonReply, route } from "@/lib/server/http/route";

export const GET = route(async ({ checkHealth }) => {
  const health = await checkHealth();
  return new JsonReply(health, health.status === "ok" ? 200 : 503);
});
