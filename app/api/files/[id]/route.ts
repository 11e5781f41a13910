export { downloadTaskFileRoute as GET } from "@/lib/server/routes/task-files";
