export { BiomesPage as default } from "@/components/biomes/biomes-page";
