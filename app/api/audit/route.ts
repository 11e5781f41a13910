export { listAuditRoute as GET } from "@/lib/server/routes/monitor";
