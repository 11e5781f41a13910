import { callTimeoutSchema, readEnvironment } from "@/lib/server/config/settings";

/** This process's `A2A_CALL_TIMEOUT`, in seconds. */
export function readCallTimeout(): number | undefined {
  const timeout = callTimeoutSchema.optional().safeParse(readEnvironment().A2A_CALL_TIMEOUT);
  if (!timeout.success) throw new Error("A2A_CALL_TIMEOUT must be a number of seconds, up to 86400.");
  return timeout.data;
}
