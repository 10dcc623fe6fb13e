// The page without its server: kept by the browser, and exported as files.

import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { BINARY, SATURATED, STEADY, expect, field, headline, planOf } from "./site";
import { outcome, test, withOtherSite } from "./site";

test.use({ serviceWorkers: "allow" });

const TYPES: Record<string, string> = { js: "text/javascript", css: "text/css", html: "text/html" };

/** A file server that knows few types, with the folder under /tools/pool/. */
function filesOf(folder: string): RequestListener {
  return ({ url = "" }, response) => {
    const path = url.split("?")[0].split("/tools/pool/")[1] || "index.html";
    try {
      const body = readFileSync(join(folder, path));
      const type = TYPES[path.split(".").at(-1) ?? ""] ?? "application/octet-stream";
      response.writeHead(200, { "content-type": type }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  };
}

function exported(): string {
  const folder = test.info().outputPath("site");
  execFileSync(BINARY, ["export", folder]);
  return folder;
}

async function kept(page: Page): Promise<void> {
  await expect
    .poll(() => page.evaluate(() => navigator.serviceWorker.controller?.state))
    .toBe("activated");
}

test("after one visit, another link opens, plans and reads a paste with no network", async ({
  page,
  context,
}) => {
  const expected = await planOf(page, SATURATED);
  await page.goto("./");
  await kept(page);
  await context.setOffline(true);
  await page.goto(`./${SATURATED}#drill-outage&size=9`);
  await expect(headline(page)).toHaveText(expected.headline);
  await expect(page.locator("[data-chart=outage-served]")).toBeVisible();
  await expect(outcome(page, "Pool size", "trying")).toHaveText("9");
  await expect(page.getByRole("link", { name: "API" })).toHaveCount(0);
  await page.getByRole("link", { name: "Something is wrong now" }).click();
  await page.getByLabel("Paste here").fill("FATAL: sorry, too many clients already");
  await expect(page.locator("#import-report .finding").first()).toBeVisible();
});

test("an export works under any path, with its links, charts and downloads", async ({ page }) => {
  const expected = await planOf(page, `${STEADY}0`);
  await withOtherSite(filesOf(exported()), async (origin) => {
    await page.goto(`${origin}/tools/pool/${STEADY}`);
    await expect(page.locator(".page.live")).toBeAttached();
    await field(page, "rps").fill("4000");
    await expect(headline(page)).toHaveText(expected.headline);
    await expect(page.locator(".forms .snippet").first()).toContainText(
      `${origin}/tools/pool/${STEADY}0`,
    );
    await expect(page.locator("a[href^='api/'], a[href^='chart/']")).toHaveCount(0);
    for (const [name, content] of [
      [/^SVG/, "<title>Wait against pool size"],
      [/TOML/, "rps = 4000"],
    ] as const) {
      const saving = page.waitForEvent("download");
      await page.getByRole("button", { name }).click();
      expect(readFileSync(await (await saving).path(), "utf8")).toContain(content);
    }
    await page.goto(`${origin}/tools/pool/?replcas=4`);
    await expect(page.locator(".faults")).toContainText("did you mean replicas");
    await expect(page.locator(".verdict")).toHaveCount(0);
  });
});

test("a new release replaces the kept one, which stands in for a failing server", async ({
  page,
}) => {
  const folder = exported();
  let serve = filesOf(folder);
  const names = () => page.evaluate(() => caches.keys());
  await withOtherSite(
    (request, response) => serve(request, response),
    async (origin) => {
      await page.goto(`${origin}/tools/pool/`);
      await kept(page);
      const [old] = readdirSync(join(folder, "assets"));
      renameSync(join(folder, "assets", old), join(folder, "assets", "next"));
      for (const file of ["index.html", "service-worker.js"].map((name) => join(folder, name))) {
        writeFileSync(file, readFileSync(file, "utf8").replaceAll(old, "next"));
      }
      await page.reload();
      await expect.poll(names).toEqual([expect.stringMatching(/assets\/next$/)]);
      await kept(page);

      serve = (_, response) => response.writeHead(502).end();
      await page.goto(`${origin}/tools/pool/${STEADY}`);
      await expect(headline(page)).toHaveText((await planOf(page, STEADY)).headline);
      await expect(page.locator("link[rel=stylesheet]")).toHaveAttribute("href", /^assets\/next\//);
    },
  );
});

test("an export replaces an earlier one, but not another site", () => {
  const folder = exported();
  expect(spawnSync(BINARY, ["export", folder]).status).toBe(0);
  for (const name of ["index.html", "service-worker.js"]) writeFileSync(join(folder, name), "mine");
  const refused = spawnSync(BINARY, ["export", folder], { encoding: "utf8" });
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining("another site")]);
  expect(readFileSync(join(folder, "index.html"), "utf8")).toBe("mine");
});
