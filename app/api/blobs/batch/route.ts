export { blobBatchRoute as POST } from "@/lib/server/routes/blobs";
