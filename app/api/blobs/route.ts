export { uploadBlobRoute as POST } from "@/lib/server/routes/blobs";
