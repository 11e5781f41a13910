// Stands in for a package that only an unused wallet connector imports; see next.config.ts.
export {};
