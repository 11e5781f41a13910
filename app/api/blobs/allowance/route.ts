export { blobAllowanceRoute as GET } from "@/lib/server/routes/blobs";
