// The workbench, as its users drive it. `cargo test browser` runs this, and names the browser and the binary.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const { CHROMIUM, DOWNTIME = "downtime" } = process.env;
const WAND = "target=highlevel.wand&set.spells=3&set.cost=1500&set.time=14&careers=20000";
const RETRY_COST = '.field[data-key$="retry_cost"]';

const folder = mkdtempSync(join(tmpdir(), "workbench-"));
const server = spawn(DOWNTIME, ["serve", "--no-open"], { cwd: folder });
const [greeting] = await once(server.stdout, "data");
const address = String(greeting).match(/http:\S+\d\/?/)?.[0];
const browser = await chromium.launch({ executablePath: CHROMIUM });

after(async () => {
  await browser.close();
  server.kill();
  rmSync(folder, { recursive: true });
});

/** @param {Page} page */
async function result(page) {
  return page.locator('#result[data-done="true"][aria-busy="false"]').innerText();
}

/**
 * A test on a fresh page, which also fails on any script error and on any request to another server.
 * @param {string} name
 * @param {string} state
 * @param {(page: Page) => Promise<void>} steps
 */
function onPage(name, state, steps) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().includes(`${address}`) || faults.push(request.url()));
    await page.goto(`${address}#${state}`);
    await result(page);
    await steps(page);
    assert.deepEqual(faults, []);
    await page.close();
  });
}

/**
 * @param {Page} page
 * @param {string} value
 */
async function setRetryCost(page, value) {
  await page.getByLabel("Find a setting").fill("retry_cost");
  await page.locator(`${RETRY_COST} input:not([type=range])`).fill(value);
}

/**
 * @param {Page} page
 * @param {string} button
 * @param {string} name
 */
async function download(page, button, name) {
  const arrival = page.waitForEvent("download", (file) => file.suggestedFilename().endsWith(name));
  await page.locator("footer").getByRole("button", { name: button }).click();
  await (await arrival).saveAs(join(folder, name));
  return readFileSync(join(folder, name), "utf8");
}

onPage("it opens on a result", "careers=2000", async (page) => {
  assert.match(await result(page), /gold/i);
  assert.ok((await page.locator("#result figure svg").count()) >= 3);
});

onPage("a changed rule gets a verdict against the pinned result", WAND, async (page) => {
  await page.getByRole("button", { name: "Pin this result" }).click();
  await setRetryCost(page, "0%");
  await page.locator("#verdict-body", { hasText: /generous/i }).waitFor();
  await setRetryCost(page, "100%");
  await page.locator("#verdict-body", { hasText: /harsh/i }).waitFor();
});

onPage("a bad value is marked, and the last result stays", WAND, async (page) => {
  const before = await result(page);
  await setRetryCost(page, "<b>cheap</b>");
  await page.locator(`${RETRY_COST} [aria-invalid="true"]`).waitFor();
  assert.notEqual(await page.locator(`${RETRY_COST} .error`).innerText(), "");
  assert.equal(await page.locator("#result").innerText(), before);
  await page.reload();
  assert.equal(await page.locator(`${RETRY_COST} input:not([type=range])`).inputValue(), "<b>cheap</b>");
});

onPage("a field is swept", WAND, async (page) => {
  await page.getByLabel("Find a setting").fill("retry_cost");
  await page.locator(RETRY_COST).getByRole("button").click();
  await page.getByLabel("Its values", { exact: true }).fill("20%..60%:20%");
  await page.locator("#command", { hasText: "20%..60%:20%" }).waitFor();
  assert.match(await result(page), /20%[^]*40%[^]*60%/);
  assert.ok(await page.locator("#result figure svg").first().isVisible());
});

onPage("a bar opens the journal of a career in it", WAND, async (page) => {
  await page.locator("#result button.bar").first().click();
  await page.locator("#result", { hasText: /Rolls \d+, needing/ }).waitFor();
  assert.equal(await page.getByRole("tab", { selected: true }).innerText(), "Journal");
});

onPage("a typo in a rule is marked where it is", WAND, async (page) => {
  await page.getByRole("button", { name: "Edit rules" }).click();
  await page.locator("#book").selectOption("highlevel");
  await page.locator("#text").fill(`${await page.locator("#text").inputValue()}\nrule mine = retry_cots\n`);
  assert.equal(await page.locator("#marks mark").innerText(), "retry_cots");
  assert.match(await page.locator("#text-error").innerText(), /retry_cost/);
});

onPage("a dropped catalogue is priced, and its names stay text", WAND, async (page) => {
  const dataTransfer = await page.evaluateHandle(() => {
    const dropped = new DataTransfer();
    dropped.items.add(new File(["name;spells;cost;time;price\r\n<i>Épée</i> wand;3;1500;14;100 gp\r\n"], "items.csv"));
    return dropped;
  });
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await page.locator("#result", { hasText: "<i>Épée</i> wand" }).waitFor();
  // The wand costs 4,533.79 gp, which the page rounds to three digits.
  assert.match(await result(page), /4,530/);
  assert.match(await result(page), /loses? money/i);
});

onPage("a downloaded scenario gives the same numbers on the command line", WAND, async (page) => {
  await setRetryCost(page, "35%");
  assert.match(await download(page, "Scenario", "scenario.toml"), /35%/);
  const table = execFileSync(DOWNTIME, ["run", "scenario.toml", "--format", "csv"], { cwd: folder, encoding: "utf8" });
  assert.equal(table, await download(page, "Tables", "summary.csv"));
});

onPage("the address reopens the same page", WAND, async (page) => {
  await setRetryCost(page, "35%");
  await page.waitForURL(/35%25/);
  await page.locator("#command", { hasText: "35%" }).waitFor();
  const other = await browser.newPage({ viewport: page.viewportSize() });
  await other.goto(page.url());
  assert.equal(await result(other), await result(page));
});

onPage("a narrow window needs no sideways scrolling", WAND, async (page) => {
  await page.setViewportSize({ width: 380, height: 700 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 380));
});
