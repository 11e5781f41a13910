export { taskCountsRoute as GET } from "@/lib/server/routes/monitor";
