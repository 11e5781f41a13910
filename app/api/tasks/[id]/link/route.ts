export { fetchTaskLinkRoute as POST } from "@/lib/server/routes/task-files";
