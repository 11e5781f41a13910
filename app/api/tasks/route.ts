export { listTasksRoute as GET } from "@/lib/server/routes/monitor";
