// Runs the built command with the given arguments, and delays blob downloads like remote storage.
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import pLimit from "p-limit";
import { getServerContext } from "@/lib/server/context";
import { CLI_PATH } from "./sandbox";

const BLOB_DELAY_MS = 100;
const DOWNLOAD_CONCURRENCY = 64;

await import(pathToFileURL(resolve(CLI_PATH)).href);

const context = getServerContext();
const { upload, download } = context.blobs;
const limit = pLimit(DOWNLOAD_CONCURRENCY);
context.blobs = { upload, download: (root) => limit(() => sleep(BLOB_DELAY_MS).then(() => download(root))) };
