export { uploadTaskFileRoute as PUT } from "@/lib/server/routes/task-files";
