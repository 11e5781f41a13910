export { messageStepRoute as POST } from "@/lib/server/routes/runners";
