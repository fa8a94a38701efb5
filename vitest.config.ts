import { defineConfig } from "vitest/config";

export default defineConfig({
  // The scenarios mostly wait for other processes, so there are more workers than cores.
  test: { include: ["test/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000, maxWorkers: 3 },
});
