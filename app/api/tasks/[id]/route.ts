export { readTaskRoute as GET, taskActionRoute as POST } from "@/lib/server/routes/monitor";
