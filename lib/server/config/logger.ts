import { type Logger, pino } from "pino";
import { formatError } from "@/lib/network/errors";
import { redactUrlSecrets } from "@/lib/network/rpc/url-secrets";
import { listSecretSettings, type ServerSettings } from "./settings";

export type { Logger };

/** A repeating error, as during an outage, is logged at most this often. */
const REPEAT_INTERVAL_MS = 30_000;

type Output = Pick<NodeJS.WriteStream, "isTTY" | "write">;

/** Logs JSON lines, or plain text on a terminal. Secrets from the settings are redacted from both. */
export function createLogger(settings: ServerSettings, output: Output = process.stderr): Logger {
  const escapedForJson = (text: string) => JSON.stringify(text).slice(1, -1);
  const secrets = listSecretSettings(settings).flatMap((secret) => [secret, escapedForJson(secret)]);
  const write = (line: string) =>
    output.write(redactUrlSecrets(output.isTTY ? formatPlain(line) : line, secrets));
  const formatters = { level: (level: string) => ({ level }) };
  const timestamp = pino.stdTimeFunctions.isoTime;
  return pino({ level: settings.HERMES_LOG_LEVEL, timestamp, formatters }, { write });
}

function formatPlain(line: string): string {
  const { level, time, pid: _, hostname: __, msg, ...fields } = JSON.parse(line);
  const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `${[time.slice(11, 19), level.padEnd(5), JSON.stringify(msg).slice(1, -1), ...details].join(" ")}\n`;
}

/** Returns an error logger for one part of the console. It logs only the message, never attached data. */
export function createErrorReporter(logger: Logger, part: string): (error: unknown) => void {
  let last = { message: "", at: 0 };
  return (error) => {
    const message = formatError(error);
    if (message === last.message && Date.now() - last.at < REPEAT_INTERVAL_MS) return;
    last = { message, at: Date.now() };
    logger.error({ part }, message);
  };
}
