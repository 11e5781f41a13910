export { countsByAgentRoute as GET } from "@/lib/server/routes/monitor";
