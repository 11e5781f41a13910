export { readAgentListRoute as GET, writeAgentListRoute as PUT } from "@/lib/server/routes/account";
