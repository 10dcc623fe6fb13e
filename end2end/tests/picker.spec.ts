import { expect, field, open, outcome, query, test } from "./site";

const MICRO = { label: "RDS PostgreSQL db.t4g.micro", id: "rds-postgres-db.t4g.micro" };

test("the database picker searches by words, and what is typed wins over it", async ({ page }) => {
  await open(page, "?v=1");
  await field(page, "database").fill("t4g.small rds postgres");
  await expect(page.getByRole("listbox").getByRole("option").first()).toContainText("db.t4g.small");
  await page.keyboard.press("Enter");
  await expect(field(page, "database")).toHaveValue("RDS PostgreSQL db.t4g.small");
  await expect(page.locator(".provenance")).toContainText(/Estimate.*SHOW max_connections.*Source/);
  await expect(field(page, "max_connections")).not.toHaveAttribute("placeholder", "100");

  await field(page, "max_connections").fill("5003");
  await expect(outcome(page, "Connections", "advised")).toHaveText(/of (4,99\d|5,000)$/);
  await field(page, "database").fill("no such thing");
  await expect(page.getByText("No preset matches")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(field(page, "database")).toHaveValue("RDS PostgreSQL db.t4g.small");
  await field(page, "database").clear();
  expect(await query(page)).toEqual({ v: "1", max_connections: "5003" });
});

test("an example's limit yields to a preset, unless it was typed over", async ({ page }) => {
  await open(page);
  await field(page, "replicas").fill("7");
  await field(page, "database").fill("rds postgres t4g.micro");
  await page.getByRole("listbox").getByRole("option").first().click();
  await expect(field(page, "max_connections")).toHaveAttribute("placeholder", "79");
  await expect(outcome(page, "Connections", "advised")).toHaveText(/of 70$/);

  await open(page);
  await field(page, "max_connections").fill("301");
  await field(page, "database").fill(MICRO.label);
  await page.keyboard.press("Enter");
  expect(await query(page)).toMatchObject({ database: MICRO.id, max_connections: "301" });
});

test("leaving the picker takes the preset that was named, and keeps other text", async ({
  page,
}) => {
  await open(page, "?v=1");
  for (const [words, id] of [
    [MICRO.label, MICRO.id],
    ["mysql", "mysql"],
    ["supabase nano", "supabase-nano"],
  ] as const) {
    await field(page, "database").fill(words);
    await page.keyboard.press("Tab");
    expect((await query(page)).database).toBe(id);
  }
  await field(page, "database").fill("aurora");
  await page.keyboard.press("Tab");
  await expect(field(page, "database")).toHaveValue("aurora");
  await expect(page.getByText("This answer is stale")).toBeVisible();
  await field(page, "database").click();
  await expect(page.getByRole("listbox").getByRole("option").first()).toContainText("Aurora");
});

test("Enter keeps the choice of a filled picker, and chooses none in an emptied one", async ({
  page,
}) => {
  await open(page, `?v=1&database=${MICRO.id}`);
  await field(page, "database").click();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await expect(field(page, "database")).toHaveValue(MICRO.label);
  await field(page, "database").clear();
  await page.keyboard.press("Enter");
  expect(await query(page)).toEqual({ v: "1" });
});

test("a preset is found by its vendor", async ({ page }) => {
  await open(page, "?v=1");
  for (const [words, product] of [
    ["aws", "RDS"],
    ["amazon aurora", "Aurora"],
    ["gcp", "Cloud SQL"],
    ["cloudsql pg", "Cloud SQL PostgreSQL"],
  ] as const) {
    await field(page, "database").fill(words);
    await expect(page.getByRole("listbox").getByRole("option").first()).toContainText(product);
  }
});
