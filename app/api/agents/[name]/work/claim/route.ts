export { claimRoute as POST } from "@/lib/server/routes/runners";
