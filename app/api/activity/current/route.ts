export { currentActivityRoute as GET } from "@/lib/server/routes/activity";
