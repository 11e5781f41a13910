import { type Logger, pino } from "pino";
import { explain } from "@/lib/network/errors";
import { withoutSecrets } from "@/lib/network/secrets";
import { type Settings, secretsOf } from "./settings";

export type { Logger };

/** A repeating error, as during an outage, is logged at most this often. */
const REPEAT_MS = 30_000;

type Output = Pick<NodeJS.WriteStream, "isTTY" | "write">;

/** Logs JSON lines, or plain text on a terminal. Secrets from the settings are redacted from both. */
export function createLogger(settings: Settings, output: Output = process.stderr): Logger {
  const secrets = secretsOf(settings).flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  const write = (line: string) => output.write(withoutSecrets(output.isTTY ? plain(line) : line, secrets));
  return pino(
    {
      level: settings.HERMES_LOG_LEVEL,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write },
  );
}

function plain(line: string): string {
  const { level, time, pid: _, hostname: __, msg, ...fields } = JSON.parse(line);
  const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `${[time.slice(11, 19), level.padEnd(5), JSON.stringify(msg).slice(1, -1), ...details].join(" ")}\n`;
}

/** Returns an error logger for one part of the console. It logs only the message, never attached data. */
export function reporter(logger: Logger, part: string): (error: unknown) => void {
  let last = { message: "", at: 0 };
  return (error) => {
    const message = explain(error);
    if (message === last.message && Date.now() - last.at < REPEAT_MS) return;
    last = { message, at: Date.now() };
    logger.error({ part }, message);
  };
}
