// Playwright drives only its own build of Firefox, so the stock one is driven over WebDriver BiDi.

import { launch } from "puppeteer-core";

import { STEADY, expect, planOf, test } from "./site";

test("in Firefox, typing, going back, trying and pasting all work", async ({ page: api, site }) => {
  const executablePath = process.env.FIREFOX ?? "/usr/bin/firefox-esr";
  const firefox = await launch({ browser: "firefox", executablePath, timeout: 60_000 });
  try {
    const page = await firefox.newPage();
    await page.setViewport({ width: 1440, height: 900 });
    const reasons = () => page.$$eval(".reason", (all) => all.map((cell) => cell.textContent));
    const expectAnswer = async (link: string) => {
      const { advice } = await planOf(api, link);
      await expect.poll(reasons).toEqual(advice.map(({ reason }) => reason));
      expect(await page.evaluate(() => location.search)).toBe(link);
    };
    await page.goto(site + STEADY);
    await page.waitForSelector(".page.live");

    await page.focus("#field-rps");
    await page.keyboard.press("End");
    await page.keyboard.type("0");
    await expectAnswer(`${STEADY}0`);
    await page.waitForSelector("#answer:not([data-awaits]) .plot svg", { visible: true });
    await page.evaluate(() => history.back());
    await expectAnswer(STEADY);

    await page.waitForSelector("#answer:not([data-awaits]) .draggable");
    await page.click(".draggable");
    await page.waitForSelector("[data-side=trying]");

    await page.waitForSelector("#incident", { hidden: true });
    await page.click(".ways-in [href='#incident']");
    await page.waitForSelector("#paste", { visible: true });
    await page.type("#paste", "db.SetMaxOpenConns(40)");
    await page.waitForSelector("#import-report[aria-busy=false] .fill:not([hidden])");
    await page.click(".fill button");
    await expect.poll(() => page.evaluate(() => location.search)).toContain("max_open=40");
  } finally {
    await firefox.close();
  }
});
