import type { Route } from "@playwright/test";

import {
  SATURATED,
  STEADY,
  exampleLinks,
  expect,
  field,
  open,
  planOf,
  settled,
  test,
  withOtherSite,
} from "./site";

const BY_CAP = "[data-chart=wait-by-cap]";

test("values are read out on hover and by keyboard, and match the table", async ({ page }) => {
  await open(page, STEADY);
  const [plot, readout] = [page.locator(`${BY_CAP} .plot`), page.locator(".readout b")];
  await plot.hover();
  await expect(readout.first()).toHaveText(/^\d+$/);
  await page.mouse.move(0, 0);
  await expect(readout).toHaveCount(0);

  await field(page, "rps").fill("2000");
  await settled(page);
  await page.locator(`${BY_CAP} summary`).click();
  await plot.press("End");
  await plot.press("ArrowLeft");
  const row = page.locator(`${BY_CAP} tbody tr`).nth(-2).locator("th, td");
  await expect(row).toHaveText(await readout.allInnerTexts());
});

test("a saturated stretch is shaded and named, and has no line through it", async ({ page }) => {
  await open(page, SATURATED);
  await expect(page.locator(`${BY_CAP} .plot text`).getByText("saturated").first()).toBeVisible();
  const shade = await page.locator(`${BY_CAP} .plot rect[fill^=url]`).first().boundingBox();
  const curve = await page
    .locator(`${BY_CAP} .plot polyline[stroke-width='8']`)
    .evaluateAll(
      (all) => all.map((line) => line.getBoundingClientRect()).find((box) => box.height > 5)?.left,
    );
  expect(curve).toBeGreaterThanOrEqual((shade?.x ?? Infinity) + (shade?.width ?? 0) - 2);
});

test("sampling error is drawn as a band", async ({ page }) => {
  await open(page, STEADY);
  await expect(page.locator(`${BY_CAP} .plot polygon`).first()).toBeAttached();
  await expect(page.locator(`${BY_CAP} .legend`)).toContainText("Sampling error");
});

test("no two series of a chart differ in colour alone", async ({ page }) => {
  for (const link of await exampleLinks(page)) {
    await open(page, link);
    for (const chart of await page.locator(".chart").all()) {
      const textures = await chart.locator(".legend svg > :not([opacity])").evaluateAll((all) =>
        all.map((swatch) => {
          const pattern = swatch.getAttribute("fill")?.slice("url(".length, -1);
          const hatching = pattern && document.querySelector(`${pattern} path`)?.getAttribute("d");
          return hatching ?? swatch.getAttribute("stroke-dasharray");
        }),
      );
      expect(textures).not.toContain(null);
      expect([...new Set(textures)], link).toEqual(textures);
    }
  }
});

test("every chart of every example stands alone as an SVG", async ({ page, site }) => {
  for (const link of await exampleLinks(page)) {
    for (const { id } of (await planOf(page, link)).charts) {
      const response = await page.goto(`chart/${id}.svg${link}`);
      expect(response?.headers()["content-type"]).toBe("image/svg+xml");
      await expect(page.locator("parsererror")).toHaveCount(0);
      expect(await page.title()).not.toBe("");
      expect(await response?.text()).not.toMatch(/NaN|#000[01]0/);
    }
  }
  const wiki = `<!DOCTYPE html><img src="${site}chart/budget.svg${STEADY}">`;
  await withOtherSite(
    (_, response) => response.end(wiki),
    async (origin) => {
      await page.goto(origin);
      await expect(page.locator("img")).toHaveJSProperty("naturalWidth", 580);
    },
  );
  const missing = await page.request.get(`chart/nothing.svg${STEADY}`);
  expect([missing.status(), await missing.text()]).toEqual([
    404,
    expect.stringContaining("budget.svg"),
  ]);
});

test("an open table stays with its chart when others are added", async ({ page }) => {
  await open(page, "?v=1&replicas=4");
  const before = await page.locator("#answer [data-chart]").count();
  const id = await page.locator("#answer [data-chart]").first().getAttribute("data-chart");
  const chart = page.locator(`[data-chart="${id}"]`);
  await chart.getByText("Table", { exact: true }).click();
  await field(page, "rps").fill("400");
  await expect(page.locator("#answer [data-chart]")).not.toHaveCount(before);
  await expect(chart.getByRole("table")).toBeVisible();
  await expect(page.locator("[data-chart] details[open]")).toHaveCount(1);
});

test("a table that was opened before the scripts arrived stays filled", async ({ page }) => {
  const held: Route[] = [];
  await page.route("**/page_bg.wasm", (route) => void held.push(route));
  await page.goto(`./${STEADY}`, { waitUntil: "commit" });
  const chart = page.locator("#answer [data-chart]").first();
  await chart.getByText("Table", { exact: true }).click();
  await expect.poll(() => held.length).toBe(1);
  await held[0]?.continue();
  await expect(page.locator(".page.live")).toBeAttached();
  await expect(chart.getByRole("table")).toBeVisible();
});
