export { activitySyncRoute as POST } from "@/lib/server/routes/activity";
