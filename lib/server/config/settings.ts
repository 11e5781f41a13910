import { readFileSync, statSync } from "node:fs";
import { parse } from "dotenv";
import proxyAddress from "proxy-addr";
import * as z from "zod";
import { webUrlField } from "@/lib/network/config";
import { findUrlSecrets } from "@/lib/network/rpc/url-secrets";
import { formatZodIssues, nameField, pastedPrivateKeyField } from "@/lib/protocol/fields";
import { decodeUtf8File, splitList } from "@/lib/protocol/text";
import { allowedNamesField } from "./allowed-names";
import {
  homeChannelSettingsSchema,
  selectHomeChannelService,
  unusedHomeChannelWarnings,
} from "./home-channel";
import { unknownSettingWarnings } from "./unknown-settings";

export const portSchema = z.coerce
  .number({ error: "expected a port number" })
  .refine((port) => Number.isInteger(port) && port >= 0 && port <= 65_535, "expected a port from 0 to 65535");

const amountSchema = (unit: string, max: number) =>
  z.coerce
    .number({ error: `expected a number of ${unit}` })
    .positive("expected more than 0")
    .max(max, `expected at most ${max}`);

const proxiesSchema = z.string().transform((list, context) => {
  try {
    return proxyAddress.compile(splitList(list));
  } catch {
    const message = "expected IP addresses or ranges, such as 127.0.0.1,10.0.0.0/8";
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  }
});

const tokenSchema = z.string().regex(/^[\x21-\x7e]+$/, "expected printable ASCII with no spaces");

const flagSchema = z.stringbool({ error: "expected true or false" });

const countSchema = (unit: string) => amountSchema(unit, 1e8).int("expected a whole number");

const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;

export const callTimeoutSchema = amountSchema("seconds", 86_400);

const settingsSchema = z.object({
  ...homeChannelSettingsSchema.shape,
  A2A_PORT: portSchema.default(3000),
  A2A_AGENT: nameField.optional(),
  A2A_AUTH_TOKEN: tokenSchema.optional(),
  HERMES_JOIN_TOKEN: tokenSchema.optional(),
  A2A_REPLY_WINDOW: amountSchema("seconds", 86_400).default(300),
  A2A_CALL_TIMEOUT: callTimeoutSchema.default(330),
  A2A_ALLOW_PRIVATE_PEERS: flagSchema.optional(),
  A2A_TASK_DEADLINE: amountSchema("seconds", 31_536_000).default(3600),
  A2A_RATE_LIMIT: amountSchema("messages", 1e12).int("expected a whole number").default(20),
  A2A_CALLER_MB: amountSchema("megabytes", 1e9).default(1000),
  A2A_RETENTION_DAYS: amountSchema("days", 36_500).default(30),
  HERMES_TRUSTED_PROXIES: proxiesSchema.optional(),
  HERMES_TRUST_LOOPBACK: flagSchema.default(false),
  HERMES_PUBLIC_URL: webUrlField.transform((url) => new URL(url).origin).optional(),
  HERMES_RPC_URL: webUrlField.optional(),
  HERMES_ALLOWED_NAMES: allowedNamesField.optional(),
  HERMES_UPLOAD_LIMIT: countSchema("uploads").default(2000),
  HERMES_UPLOAD_MB: amountSchema("megabytes", 1e9).default(100),
  HERMES_READ_LIMIT: countSchema("reads").default(1200),
  HERMES_CACHE_MB: amountSchema("megabytes", 1e9).default(256),
  HERMES_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(LOG_LEVELS, { error: `expected one of ${LOG_LEVELS.join(", ")}` }))
    .default("info"),
  ZEROG_PRIVATE_KEY: pastedPrivateKeyField.optional(),
  ZEROG_RPC_URL: webUrlField.optional(),
  ZEROG_INDEXER_URL: webUrlField.optional(),
  ZEROG_TIMEOUT: amountSchema("seconds", 55).default(50),
  WALLETCONNECT_PROJECT_ID: tokenSchema.optional(),
  HERMES_SECRET: z
    .string()
    .regex(/^(0x)?[0-9a-f]{64}$/i, "expected 64 hex digits")
    .transform((secret) => secret.slice(-64).toLowerCase())
    .optional(),
  DATABASE_URL: z
    .string()
    .refine((url) => /^postgres(ql)?:\/\//i.test(url) && URL.canParse(url), {
      error: "expected a URL such as postgres://user:password@host/database, with symbols in it escaped",
    })
    .optional(),
});

export type ServerSettings = z.infer<typeof settingsSchema>;

export type Environment = Record<string, string | undefined>;

/** Reads a `.env` file. A folder with that name, often a Python virtual environment, counts as empty. */
export const readEnvFile = (path: string): Environment =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ? parse(decodeUtf8File(path, readFileSync(path))) : {};

/** Merges the working folder's `.env` with the process environment, which wins. Blank values are dropped. */
export function readEnvironment(): Environment {
  const entries = [...Object.entries(readEnvFile(".env")), ...Object.entries(process.env)];
  return Object.fromEntries(
    entries.flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}

export function parseSettings(environment: Environment): ServerSettings {
  const parsed = settingsSchema.safeParse(environment);
  const home = selectHomeChannelService(environment);
  const problems = [
    parsed.error && formatZodIssues(parsed.error),
    home && !environment[home.needs] && `${home.needs}: the home channel needs it`,
  ].filter(Boolean);
  if (!parsed.success || problems.length > 0)
    throw new Error(`Some settings are wrong. ${problems.join("; ")}.`);
  return parsed.data;
}

/** Variables outside the schema: a command reads them, or the runner sets them for its program. */
const NON_SCHEMA_VARIABLES = [
  "A2A_PEER_TOKEN",
  "HERMES_OWNER_KEY",
  "HERMES_INSTALLING",
  "HERMES_INSTRUCTIONS_FILE",
  "HERMES_HISTORY_FILE",
  "HERMES_FILES_DIR",
  "HERMES_TASK_ID",
  "HERMES_CONTEXT_ID",
  "HERMES_FROM",
  "HERMES_BIOME",
];

/** Warnings about variables that look like settings but have no effect. No warning quotes a value. */
export function settingsWarnings(environment: Environment): string[] {
  const known = [...Object.keys(settingsSchema.shape), ...NON_SCHEMA_VARIABLES];
  return [
    ...unknownSettingWarnings(Object.keys(environment), known),
    ...unusedHomeChannelWarnings(environment),
  ];
}

/** The secret values in the settings, which must never be shown. */
export function listSecretSettings(settings: ServerSettings): string[] {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (typeof value !== "string") return [];
    if (/_(TOKEN|SECRET|KEY)$/.test(name)) return value.length >= 8 ? value.replace(/^0x/, "") : [];
    if (name !== "DATABASE_URL") return name.endsWith("_URL") ? findUrlSecrets(value) : [];
    // The user and database names are not secret, and error messages need them.
    return [value, ...findUrlSecrets(value).filter((part) => part === new URL(value).password)];
  });
}
