export { downloadBlobRoute as GET } from "@/lib/server/routes/blobs";
