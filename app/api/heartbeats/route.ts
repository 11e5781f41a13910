export { heartbeatsRoute as POST } from "@/lib/server/routes/runners";
