export { decideRoute as POST } from "@/lib/server/routes/activity";
