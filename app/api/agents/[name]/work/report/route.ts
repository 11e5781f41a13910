export { runnerReportRoute as POST } from "@/lib/server/routes/runners";
