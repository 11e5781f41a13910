export { cancelTasksRoute as POST } from "@/lib/server/routes/monitor";
