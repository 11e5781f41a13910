export { taskActivityRoute as GET } from "@/lib/server/routes/monitor";
