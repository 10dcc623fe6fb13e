import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";

import { INFEASIBLE, SATURATED, SERVICES, STEADY, STORM, VIEWS } from "./site";
import { cap, exampleLinks, expect, field, open, query, settled, show, test } from "./site";

async function violations(page: Page): Promise<string[]> {
  await settled(page);
  const { violations } = await new AxeBuilder({ page }).analyze();
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

async function unfold(page: Page): Promise<void> {
  await page
    .locator("details")
    .evaluateAll((all) => all.forEach((d) => d.setAttribute("open", "")));
}

for (const colorScheme of ["light", "dark"] as const) {
  test.describe(`in the ${colorScheme} theme`, () => {
    test.use({ colorScheme });

    test("axe finds nothing in answers of each kind", async ({ page }) => {
      for (const link of ["", INFEASIBLE, SERVICES, "?replcas=2"]) {
        await open(page, link);
        expect(await violations(page), link).toEqual([]);
      }
    });

    test("axe finds nothing in any view, with a trial and a pin", async ({ page }) => {
      test.slow();
      for (const view of [...VIEWS, "compare"]) {
        await open(page, `${STORM}#${view}&size=7&pin=replicas%3D2`);
        expect(await violations(page), view).toEqual([]);
      }
    });

    test("axe finds nothing with everything unfolded, an error and the picker", async ({
      page,
    }) => {
      await open(page, `${SATURATED}#incident`);
      await unfold(page);
      await page.getByLabel("Paste here").fill("FATAL: sorry, too many clients already");
      await expect(page.locator("#import-report .finding").first()).toBeVisible();
      await field(page, "replicas").fill("many");
      await field(page, "database").fill("aurora");
      expect(await violations(page)).toEqual([]);
    });
  });
}

test("the keyboard alone reaches the form and the config's tabs", async ({ page }) => {
  await open(page, `${STEADY}&library=hikari`);
  while (!(await field(page, "rps").evaluate((box) => box === document.activeElement))) {
    await page.keyboard.press("Tab");
  }
  await page.keyboard.type("2000");
  expect((await query(page)).rps).toBe("2000");
  await settled(page);
  await page.getByRole("link", { name: "Config", exact: true }).press("Enter");
  while (!(await page.locator(".forms :focus").count())) await page.keyboard.press("Tab");
  const first = await page.locator(".forms .snippet:visible").innerText();
  await page.keyboard.press("ArrowRight");
  expect(await page.locator(".forms .snippet:visible").innerText()).not.toBe(first);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true });

  test("no example is wider than the screen", async ({ page }) => {
    for (const link of await exampleLinks(page)) {
      await open(page, link);
      await unfold(page);
      await page.locator(".inputs-summary").tap();
      for (const view of ["Overview", "Settings", "Drills", "Capacity", "Config", "Arithmetic"]) {
        await show(page, view);
        const width = await page.evaluate(() => document.documentElement.scrollWidth);
        expect(width, `${view} of ${link}`).toBe(360);
      }
    }
  });

  test("a link opens on its answer, and the verdict stays in sight of the form", async ({
    page,
  }) => {
    await open(page, STEADY);
    await expect(page.locator(".verdict h2")).toBeInViewport({ ratio: 1 });
    await expect(page.locator(".inputs-summary")).toContainText("Replicas 4");
    await expect(field(page, "rps")).toBeHidden();
    await page.locator(".inputs-summary").tap();
    await expect(field(page, "replicas")).toBeInViewport();
    await expect(page.locator(".verdict-bar")).toBeInViewport();
    await expect(page.locator(".verdict-bar")).toContainText(
      `Pool size ${await cap(page).innerText()}`,
    );
    await page.locator(".verdict-bar").tap();
    await expect(page.locator(".verdict h2")).toBeInViewport();
    expect(await violations(page)).toEqual([]);
  });
});
