import * as z from "zod";
import { networkDescriptorSchema } from "@/lib/network/config";
import { addressField, bytes32Field, nameField } from "@/lib/protocol/fields";
import { agentRoute, route } from "./route";

const healthField = z.enum(["ok", "down"]);
const healthSchema = z.object({
  status: healthField,
  database: healthField,
  chain: healthField,
  blobs: healthField,
});
export type HealthReport = z.infer<typeof healthSchema>;

export const networkApi = {
  descriptor: route("GET", "/api/network", { response: networkDescriptorSchema, fastPath: true }),
  health: route("GET", "/api/health", { response: healthSchema, degradedStatus: 503 }),
  /** Ethereum JSON-RPC, which has its own format for errors. */
  rpc: route("POST", "/api/rpc", { fastPath: true, compress: true }),
  faucet: route("POST", "/api/faucet", {
    body: z.object({ address: z.string().trim().pipe(addressField) }),
    response: z.object({ address: addressField }),
    fastPath: true,
  }),
  /** Lets a user learn that this console would not serve a name before paying for it. */
  allowed: agentRoute("GET", "allowed", {
    response: z.object({ allowed: z.boolean(), why: z.string().optional() }),
  }),
};

export const MAX_BATCH_ROOTS = 256;

/** `data` is base64, or `null` if the blob is missing. */
export const blobLineSchema = z.object({ root: bytes32Field, data: z.string().nullable() });

export const blobsApi = {
  /** The body is the blob. `as` names the uploading agent. */
  upload: route("POST", "/api/blobs", {
    query: z.object({ as: nameField.optional() }),
    response: z.object({ rootHash: bytes32Field }),
    fastPath: true,
  }),
  /** What is left of the day's quota, and 0G's fee for 256 bytes in wei, where the console can tell. */
  allowance: route("GET", "/api/blobs/allowance", {
    query: z.object({ as: nameField.optional() }),
    response: z.object({ uploads: z.number(), bytes: z.number(), sectorPrice: z.string().optional() }),
  }),
  download: route("GET", "/api/blobs/[root]", { params: z.object({ root: bytes32Field }) }),
  /** Streams one `blobLineSchema` line for each root, in the order in which the downloads finish. */
  batch: route("POST", "/api/blobs/batch", {
    body: z.object({ roots: z.array(bytes32Field).max(MAX_BATCH_ROOTS) }),
    fastPath: true,
  }),
};
