import * as z from "zod";
import { serveEndpoint } from "@/lib/server/a2a/serve";
import { parseInput, route } from "@/lib/server/route";

const paramsSchema = z.object({ name: z.string(), path: z.array(z.string()).default([]) });

const serve = route((call) => {
  const { name, path } = parseInput(paramsSchema, call.params);
  return serveEndpoint(call, name, path.join("/"));
});

export { serve as DELETE, serve as GET, serve as POST };
