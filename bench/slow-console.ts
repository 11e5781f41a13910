// Runs the built command with the given arguments, and delays blob downloads like remote storage.
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import pLimit from "p-limit";
import { currentContext } from "@/lib/server/context";
import { COMMAND } from "./stage";

const BLOB_MS = 100;
const DOWNLOADS_AT_ONCE = 64;

await import(pathToFileURL(resolve(COMMAND)).href);

const context = currentContext();
const { upload, download } = context.blobs;
const turn = pLimit(DOWNLOADS_AT_ONCE);
context.blobs = { upload, download: (root) => turn(() => sleep(BLOB_MS).then(() => download(root))) };
