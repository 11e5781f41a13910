export { unfinishedTasksRoute as GET } from "@/lib/server/routes/monitor";
