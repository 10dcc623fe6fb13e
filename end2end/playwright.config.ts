import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 15_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    // It would fetch behind the tests' routes. offline.spec.ts lets it run.
    serviceWorkers: "block",
    launchOptions: { executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" },
  },
  projects: [
    { name: "chromium", testMatch: "*.spec.ts", testIgnore: "firefox.spec.ts" },
    { name: "firefox", testMatch: "firefox.spec.ts" },
    { name: "benchmark", testMatch: "benchmark.ts", timeout: 600_000 },
  ],
});
