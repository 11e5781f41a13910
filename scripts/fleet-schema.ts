// Writes the JSON Schema that editors use for a fleet file.
import { writeFileSync } from "node:fs";
import { fleetJsonSchema } from "@/lib/runner/fleet/file/schema";

writeFileSync(
  new URL("../public/fleet.schema.json", import.meta.url),
  JSON.stringify(fleetJsonSchema(), null, 2),
);
