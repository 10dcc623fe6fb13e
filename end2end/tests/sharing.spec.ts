import { request, type RequestListener } from "node:http";

import type { Page, Route } from "@playwright/test";

import {
  SATURATED,
  SERVICES,
  STEADY,
  cap,
  expect,
  field,
  open,
  planOf,
  settled,
  show,
  test,
  withOtherSite,
  wireSize,
} from "./site";

async function copied(page: Page, button: string): Promise<string> {
  const copy = page.getByRole("button", { name: button, exact: true }).first();
  const copying = expect(copy).toContainText("Copied");
  await copy.click();
  await copying;
  return page.evaluate(() => navigator.clipboard.readText());
}

test("the link, the config and a summary are copied with the latest scenario", async ({
  page,
  context,
  site,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, STEADY);
  await field(page, "rps").fill("4000");
  await settled(page);
  const [plan, link] = [await planOf(page), `${site}${STEADY}0`];
  expect(await copied(page, "Copy link")).toBe(link);
  const code = await copied(page, "Copy config");
  expect(code).toContain(`SetMaxOpenConns(${plan.recommended.settings.max_open})`);
  expect(code).toContain(link);
  const markdown = await copied(page, "Copy Markdown");
  expect(markdown).toContain(code.trim());
  expect(markdown).toContain("rps = 4000");
});

for (const button of ["Copy config", "Copy Markdown"]) {
  test(`${button} waits for the answer that is being planned`, async ({ page, context, site }) => {
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    const held: Route[] = [];
    await page.route("**/planner_bg.wasm", (route) => void held.push(route));
    await open(page, STEADY);
    await field(page, "rps").fill("4000");
    const copy = page.locator("button.copy:visible", { hasText: button });
    await copy.first().click();
    await expect(copy.first()).toContainText("Planning…");
    await held[0]?.continue();
    await expect(copy.first()).toContainText("Copied");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toContain(
      `${site}${STEADY}0`,
    );
  });
}

test("the config of a stale answer is not copied", async ({ page }) => {
  await open(page, STEADY);
  await field(page, "rps").fill("many");
  await show(page, "Config");
  const copy = page.locator(".forms .copy:visible");
  await copy.click();
  await expect(copy).toContainText("Not copied");
});

test("the title and the preview give the verdict", async ({ page }) => {
  await open(page, SATURATED);
  const { headline } = await planOf(page);
  const title = `Fix needed: ${headline} · pooltune`;
  await expect(page).toHaveTitle(title);
  await expect(page.locator("meta[property='og:title']")).toHaveAttribute("content", title);
  await expect(page.locator("meta[name=description]")).toHaveAttribute(
    "content",
    /^OK: .*Pool size/,
  );
});

test("assets are compressed and immutable, and a first visit is under 400 kB", async ({ page }) => {
  const urls = new Set<string>();
  page.on("request", (sent) => urls.add(sent.url()));
  const wasm = page.waitForResponse(/\.wasm$/);
  await open(page);
  await page.waitForLoadState("networkidle");
  expect((await wasm).headers()).toMatchObject({
    "content-encoding": "br",
    "content-type": "application/wasm",
    "cache-control": expect.stringContaining("immutable"),
  });
  expect([...urls].filter((url) => /readers|planner/.test(url))).toEqual([]);
  expect(await wireSize(urls)).toBeLessThan(400_000);
});

test("the page works under a path prefix that the server does not know", async ({ page, site }) => {
  const outside: string[] = [];
  const proxy: RequestListener = (incoming, outgoing) => {
    const path = incoming.url?.split("/tools/pool/")[1];
    if (path === undefined) {
      outside.push(incoming.url ?? "");
      return void outgoing.writeHead(404).end();
    }
    request(site + path, { headers: incoming.headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    }).end();
  };
  await withOtherSite(proxy, async (origin) => {
    const home = `${origin}/tools/pool/`;
    await page.goto(home + STEADY);
    const before = await cap(page).innerText();
    await field(page, "rps").fill("4000");
    await expect(cap(page)).not.toHaveText(before);
    await expect(page.locator(".forms .snippet").first()).toContainText(`${home}${STEADY}0`);
    await page.getByRole("link", { name: /^SVG/ }).first().click();
    await expect(page.locator("svg[role=img]")).toBeVisible();
    expect(outside.filter((path) => path !== "/favicon.ico")).toEqual([]);
  });
});

test("print holds every service's settings and inputs, whole, and drops the controls", async ({
  page,
}) => {
  const series = Array.from({ length: 200 }, (_, step) => 100 + step).join(",");
  await open(page, `${SERVICES}&mail.traffic=${series}`);
  await page.emulateMedia({ media: "print" });
  for (const name of ["web", "jobs", "mail"]) {
    await expect(page.getByRole("heading", { name: `Settings: ${name}` })).toBeVisible();
  }
  await expect(page.locator(".given")).toContainText("jobs: Requests per second20");
  const value = page.locator(".given dd", { hasText: series });
  await expect(value).toBeVisible();
  expect(await value.evaluate((dd) => dd.scrollWidth <= dd.clientWidth)).toBe(true);
  await expect(page.locator("footer .print-only")).toContainText("jobs.rps=20");
  await expect(page.getByRole("button")).toHaveCount(0);
});
