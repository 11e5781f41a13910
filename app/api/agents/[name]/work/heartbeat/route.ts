export { heartbeatRoute as POST } from "@/lib/server/routes/runners";
