export { exportAuditRoute as GET } from "@/lib/server/routes/monitor";
