export { descriptorRoute as GET } from "@/lib/server/routes/network";
