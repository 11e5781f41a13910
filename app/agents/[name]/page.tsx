export { AgentPage as default } from "@/components/agents/agent-page";
