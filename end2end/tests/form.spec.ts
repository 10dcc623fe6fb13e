import { execFileSync } from "node:child_process";

import {
  BINARY,
  INFEASIBLE,
  SERVICES,
  STEADY,
  expect,
  field,
  linkOf,
  open,
  planOf,
  query,
  show,
  test,
} from "./site";

test("the form speaks the library's names and leaves out the settings that it lacks", async ({
  page,
}) => {
  await open(page, STEADY);
  await page.getByText("Today's settings", { exact: true }).click();
  await expect(field(page, "max_open")).toHaveAccessibleName(/SetMaxOpenConns/);
  await expect(field(page, "min_idle")).toBeHidden();
  await field(page, "library").selectOption("hikari");
  await expect(field(page, "max_open")).toHaveAccessibleName(/maximumPoolSize/);
  await expect(field(page, "min_idle")).toBeVisible();
  await expect(field(page, "max_idle")).toBeHidden();
  await show(page, "Config");
  await expect(page.locator(".forms .snippet:visible")).toContainText("maximum-pool-size");

  await field(page, "library").selectOption("");
  expect(await linkOf(page)).toBe(STEADY);
});

test("a framework or ORM leads to the pool under it", async ({ page }) => {
  await open(page, STEADY);
  for (const [label, library] of [
    ["Spring Boot", "hikari"],
    ["TypeORM with mysql2", "mysql2"],
  ]) {
    await field(page, "library").selectOption({ label });
    expect((await query(page)).library).toBe(library);
  }
});

test("any field is found by search, and help comes on demand", async ({ page }) => {
  await open(page, STEADY);
  const help = page.locator("#field-replicas-help");
  await expect(help).toBeHidden();
  await page.getByLabel("Help", { exact: true }).check();
  await expect(help).toBeVisible();

  const search = page.getByLabel("Find a field");
  await search.fill("SetConnMaxLifetime");
  await expect(page.locator(".field:visible")).toHaveCount(1);
  await field(page, "max_lifetime").fill("1h");
  await search.fill("warm_time");
  await expect(field(page, "warm_time")).toBeVisible();
  await search.fill("zebra");
  await expect(page.getByText("No field matches")).toBeVisible();
  await search.clear();
  await expect(field(page, "max_lifetime")).toBeVisible();
  await expect(field(page, "warm_time")).toBeHidden();
});

test("in a low window, the verdict stays in view while any field is edited", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 660 });
  await open(page, `${STEADY}&max_open=2&proxy=pgbouncer`);
  for (const key of ["rps", "max_open", "proxy_timeout"]) {
    await page.mouse.wheel(0, 2000);
    await field(page, key).click();
    await expect(page.locator(".verdict h2")).toBeInViewport({ ratio: 1 });
  }
});

test("a field that does not apply is shown while it has text", async ({ page }) => {
  await open(page, `${STEADY}&concurrency=50`);
  await expect(field(page, "concurrency")).toBeVisible();
  await field(page, "concurrency").clear();
  await page.keyboard.type("7");
  expect((await query(page)).concurrency).toBe("7");
});

test("values are typed as the page writes them, and a link may use other names", async ({
  page,
}) => {
  await open(page, "?library=HikariCP&platform=k8s&max_lifetime=1h&utm_source=chat&replicas=4).");
  await expect(field(page, "library")).toHaveValue("hikari");
  await field(page, "rps").fill("1,500");
  await field(page, "max_lifetime").fill("off");
  expect(await query(page)).toMatchObject({ replicas: "4", rps: "1500", max_lifetime: "0" });
});

test("a way out keeps what was typed since, and Back undoes only the way out", async ({ page }) => {
  await open(page, INFEASIBLE);
  const apply = page.getByRole("link", { name: /^Apply/ }).first();
  const remedy = Object.fromEntries(new URLSearchParams((await apply.getAttribute("href")) ?? ""));
  await page.getByText("Goals", { exact: true }).click();
  await field(page, "wait_target").fill("slow");
  await field(page, "library").selectOption("pgx");
  await apply.click();
  await expect(field(page, "wait_target")).toHaveValue("slow");
  await field(page, "wait_target").clear();
  expect(await query(page)).toEqual({ ...remedy, library: "pgx" });
  await page.goBack();
  await page.goBack();
  await expect(field(page, "wait_target")).toHaveValue("slow");
  await field(page, "wait_target").clear();
  expect(await linkOf(page)).toBe(INFEASIBLE.replace("&", "&library=pgx&"));
});

test("Back and a reload restore a form that has a bad field", async ({ page }) => {
  await open(page, STEADY);
  await field(page, "rps").fill("many");
  await field(page, "replicas").fill("9");
  await page.getByRole("link", { name: "Blank" }).click();
  await page.goBack();
  await expect(field(page, "replicas")).toHaveValue("9");
  await page.reload();
  await expect(field(page, "replicas")).toHaveValue("9");
  await expect(field(page, "rps")).toHaveValue("many");
});

test("a scenario saved as TOML opens in the page and on the command line", async ({
  page,
}, info) => {
  await open(page, SERVICES);
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save as TOML" }).click();
  const file = info.outputPath("pooltune.toml");
  await (await saving).saveAs(file);
  const printed = execFileSync(BINARY, ["plan", file, "--format", "json"], { encoding: "utf8" });
  expect(JSON.parse(printed)).toEqual(await planOf(page));

  await open(page, STEADY);
  await page.getByLabel("Open file").setInputFiles(file);
  await expect(page).toHaveURL((url) => url.search === SERVICES);
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(page).toHaveURL((url) => url.search === STEADY);
});
