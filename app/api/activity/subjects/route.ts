export { activityBySubjectRoute as POST } from "@/lib/server/routes/activity";
