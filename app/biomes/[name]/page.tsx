export { BiomePage as default } from "@/components/biomes/biome-page";
