// The console with Next's development server. `npm run dev` restarts this file when its imports change.
import { parseArgs } from "node:util";
import { startCommand } from "@/lib/cli/commands/start";

const { values } = parseArgs({
  options: {
    port: { type: "string" },
    host: { type: "string", default: "127.0.0.1" },
    data: { type: "string" },
  },
});

await startCommand({ ...values, network: "local", dev: true });
