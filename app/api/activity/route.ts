export { listActivityRoute as GET } from "@/lib/server/routes/activity";
