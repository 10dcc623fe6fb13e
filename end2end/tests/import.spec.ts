import type { Page } from "@playwright/test";

import { STEADY, expect, field, linkOf, open, query, settled, test } from "./site";

const SECRETS = /hunter2|orders-db|internal\.example/;
const CONFIG = `
spring.datasource.url=jdbc:postgresql://orders-db.internal.example:5432/orders
spring.datasource.password=hunter2
spring.datasource.hikari.maximumPoolSize=18
HikariPool-1 - Connection is not available, request timed out after 20004ms.
`;
const TRAFFIC = `Time,orders-db.internal.example req/s
2026-03-14 10:00:00,120
2026-03-14 10:01:00,950
2026-03-14 10:02:00,300
`;

const ONE_POD = [0, 1]
  .map((minute) => {
    const time = 1_800_000_000_000 + minute * 60_000;
    return `hikaricp_connections_max 10 ${time}
hikaricp_connections_active 2 ${time}
hikaricp_connections_usage_seconds_count ${minute * 6000} ${time}
hikaricp_connections_usage_seconds_sum ${minute * 120} ${time}
`;
  })
  .join("");

async function paste(page: Page, text: string): Promise<void> {
  await page.getByRole("link", { name: "Something is wrong now" }).click();
  await page.getByLabel("Paste here").fill(text);
}

async function drop(page: Page, name: string, text: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

function fill(page: Page): Promise<void> {
  return page.getByRole("button", { name: "Fill the form" }).click();
}

test("a paste shows what was understood and where, fills the form, and is undone", async ({
  page,
}) => {
  await open(page, STEADY);
  await paste(page, CONFIG);
  const row = page
    .getByRole("group", { name: "For the form" })
    .getByRole("row", { name: /Pool size/ });
  await expect(row).toContainText(/18.*line 4/);
  expect((await query(page)).max_open).toBeUndefined();
  await fill(page);
  await expect(field(page, "max_open")).toBeVisible();
  expect(await query(page)).toMatchObject({
    library: "hikari",
    max_open: "18",
    rps: "400",
  });
  await page.getByRole("button", { name: "Undo" }).click();
  expect(await linkOf(page)).toBe(STEADY);
});

test("the way in for an incident opens on the paste box, and leads with what to do", async ({
  page,
}) => {
  await open(page, "#incident");
  await expect(page.getByLabel("Paste here")).toBeFocused();
  await page.keyboard.insertText("FATAL: sorry, too many clients already");
  await expect(page.locator("#import-report h2 + * h3")).toHaveText("What to do now");
});

test("a fill does not keep an example's invented numbers", async ({ page }) => {
  await open(page);
  await field(page, "replicas").fill("8");
  await paste(page, CONFIG);
  await fill(page);
  await expect(page.getByText("in place of the example")).toBeVisible();
  expect((await query(page)).rps).toBeUndefined();
  expect((await query(page)).replicas).toBe("8");
});

test("one pod's rate follows the replicas, until a rate is typed", async ({ page }) => {
  await open(page);
  await paste(page, ONE_POD);
  await fill(page);
  await field(page, "replicas").fill("8");
  await expect(field(page, "rps")).toHaveValue("800");
  expect((await query(page)).rps).toBe("800");
  await page.reload();
  await expect(page.getByText("100 per pool")).toBeVisible();
  await field(page, "replicas").fill("3");
  expect((await query(page)).rps).toBe("300");
  await field(page, "rps").fill("450");
  await field(page, "replicas").fill("5");
  expect((await query(page)).rps).toBe("450");
});

test("the table lists what a fill clears and what it leaves", async ({ page }) => {
  await open(page, "?v=1&latency_p99=1s&traffic=10,20");
  await paste(page, ONE_POD);
  const rows = page.getByRole("group", { name: "For the form" }).getByRole("row");
  await expect(rows.filter({ hasText: "Hold time, p99" })).toContainText("cleared");
  await expect(rows.filter({ hasText: "Requests per second" })).toContainText("left as it is");
  const listed = await rows.allTextContents();
  await fill(page);
  const keys = ["v", "library", "latency_p50", "traffic", "max_open"];
  expect(Object.keys(await query(page))).toEqual(keys);
  await expect(rows).toHaveText(listed);
});

test("a double click on Fill fills", async ({ page }) => {
  await open(page, STEADY);
  await paste(page, CONFIG);
  await page.getByRole("button", { name: "Fill the form" }).dblclick();
  expect((await query(page)).max_open).toBe("18");
});

test("the errors of another program's TOML do not show its values", async ({ page }) => {
  await open(page);
  await drop(page, "app.toml", 'password = "hunter2"\ndatabase = "orders-db"\n');
  await expect(page.locator(".refusal")).toContainText("password: unknown key");
  await expect(page.locator("#import-report")).not.toContainText(SECRETS);
  await drop(page, "app.toml", "password = hunter2\n");
  await expect(page.locator(".refusal")).toContainText("line 1");
  await expect(page.locator("#import-report")).not.toContainText(SECRETS);
});

test("a dropped export is previewed and becomes an editable shape", async ({ page }) => {
  await open(page, STEADY);
  await drop(page, "export.csv", TRAFFIC);
  await expect(page.locator("[data-chart=traffic] .plot svg")).toBeVisible();
  await fill(page);
  await expect(field(page, "traffic")).toHaveValue("120,950,300");
  await field(page, "traffic").fill("120,1900,300");
  expect(await query(page)).toMatchObject({
    traffic: "120,1900,300",
    traffic_step: "1m",
  });
  expect((await query(page)).rps).toBeUndefined();
});

test("files are told apart by content, and all that are dropped together are read", async ({
  page,
}) => {
  await open(page, STEADY);
  const files = {
    "pods.json": '{"kind":"Deployment","metadata":{"name":"a"},"spec":{"replicas":7}}',
    "export.txt": TRAFFIC,
    "application-prod.properties": "spring.datasource.hikari.maximum-pool-size=31",
    "application.properties": CONFIG,
  };
  await page.getByRole("link", { name: "Something is wrong now" }).click();
  await page.getByLabel("Choose files").setInputFiles(
    Object.entries(files).map(([name, text]) => ({
      name,
      mimeType: "text/plain",
      buffer: Buffer.from(text),
    })),
  );
  await fill(page);
  expect(await query(page)).toMatchObject({
    replicas: "7",
    traffic: "120,950,300",
    max_open: "31",
  });
});

test("a pasted export is traffic, and a pasted limit does not replace the form", async ({
  page,
}) => {
  await open(page, STEADY);
  await paste(page, TRAFFIC);
  await expect(page.locator("[data-chart=traffic] .plot svg")).toBeVisible();
  await page.getByLabel("Paste here").fill("max_connections = 321");
  await expect(page.locator("#import-report")).toContainText("321");
  await fill(page);
  expect(await query(page)).toMatchObject({
    max_connections: "321",
    rps: "400",
  });
});

test("a diagnosis leads to its drill, and the probe follows the engine", async ({ page }) => {
  await open(page, STEADY);
  await page.getByText("Measure the limit, rate and hold time").click();
  await expect(page.locator(".probe pre")).toContainText("pg_stat_database");
  await paste(page, "MySqlException: Lock wait timeout exceeded; try restarting transaction");
  const link = page.getByRole("link", { name: "Fill the form and see it" });
  await expect(link).toHaveAttribute("href", "#drill-stall");
  await link.click();
  await expect(page.locator("[data-chart=stall-served]")).toBeInViewport();
  await expect(page.locator(".probe pre")).toContainText("performance_schema");
});

test("an ambiguous file asks, and is read again with the answer", async ({ page }) => {
  await open(page, STEADY);
  await drop(page, "export.csv", "Time,rps\n01/02/2026,10\n02/02/2026,20\n03/02/2026,30\n");
  await page.locator(".question").getByRole("button", { name: /day/i }).first().click();
  await fill(page);
  expect(await query(page)).toMatchObject({
    traffic: "10,20,30",
    traffic_step: "24h",
  });
});

test("a paste with nothing known in it says what can be read", async ({ page }) => {
  await open(page);
  await paste(page, "good morning");
  await expect(page.locator(".refusal")).toContainText("HikariCP");
});

test("a paste too long for the box is read all the same", async ({ page }) => {
  await open(page);
  await page.getByRole("link", { name: "Something is wrong now" }).click();
  await page.getByLabel("Paste here").evaluate((box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", "INFO served a request\n".repeat(100_000) + text);
    box.dispatchEvent(
      new ClipboardEvent("paste", {
        clipboardData,
        bubbles: true,
        cancelable: true,
      }),
    );
  }, CONFIG);
  await fill(page);
  expect((await query(page)).max_open).toBe("18");
});

test("nothing pasted or dropped leaves the machine, or reaches the link", async ({
  page,
  context,
  site,
}) => {
  await open(page, STEADY);
  const sent: string[] = [];
  context.on("request", (request) => sent.push(`${request.method()} ${request.url()}`));
  page.on("websocket", (socket) => sent.push(socket.url()));
  const links: string[] = [];
  page.on("framenavigated", (frame) => links.push(frame.url()));

  await paste(page, CONFIG);
  await fill(page);
  await expect(page.locator("#import-report")).not.toContainText(SECRETS);
  await drop(page, "orders-db.csv", TRAFFIC);
  await fill(page);
  await drop(page, "app.toml", 'password = "hunter2"\nlibrary = "orders-db"\n');
  await expect(page.locator(".refusal")).toContainText("password");
  await settled(page);

  expect(sent).toContainEqual(expect.stringMatching(/readers_bg\.wasm$/));
  const asset = new RegExp(`^GET ${site}assets/[0-9a-f]+/[a-z_]+\\.[a-z]+$`);
  expect(sent.filter((request) => !asset.test(request))).toEqual([]);
  // The paste box, and two fills.
  expect(links).toHaveLength(3);
  expect(links.join()).not.toMatch(SECRETS);
  await expect(page.locator("#answer")).not.toContainText(SECRETS);
  expect(await context.storageState()).toEqual({ cookies: [], origins: [] });
});
