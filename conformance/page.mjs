// Tries `skillfit budget --format html` in headless Chromium, with 1 skill and with 500.
//
//     NODE_PATH=FOLDER_WITH_PLAYWRIGHT_CORE node conformance/page.mjs BINARY CHROMIUM FOLDER_FOR_SCREENSHOTS

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import process from "node:process";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const [binary, executablePath, shots] = process.argv.slice(2).map((given) => path.resolve(given));
const HOSTILE = `</dd></script><script>window.hacked=1</script><img src=x onerror="window.hacked=1">`;

function pageFor(skills) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "skillfit-page-"));
  for (let number = 0; number < skills; number++) {
    const folder = path.join(root, ".claude/skills", `skill-${number}`);
    const text = `Explain report ${number}. Use when asked for it.` + " It knows the quirks of many formats.".repeat(number % 9);
    const description = JSON.stringify(number === 0 ? HOSTILE : text);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, "SKILL.md"), `---\nname: skill-${number}\ndescription: ${description}\n---\n${"word ".repeat(number * 7)}\n`);
  }
  const options = { cwd: root, env: { HOME: path.join(root, "home") }, encoding: "utf8", maxBuffer: 1 << 26 };
  const html = execFileSync(binary, ["budget", "--format", "html", "--host", "claude-code,copilot,opencode"], options);
  fs.rmSync(root, { recursive: true });
  return html;
}

async function checkTable(page) {
  const column = (at) => page.$$eval("tbody tr:not([hidden])", (rows, at) => rows.map((row) => row.cells[at].textContent), at);
  await page.getByRole("button", { name: "Body" }).focus();
  await page.keyboard.press("Enter");
  assert.deepEqual((await column(0)).slice(0, 2), ["skill-499", "skill-498"]);
  await page.keyboard.press("Space");
  assert.deepEqual((await column(0)).slice(0, 2), ["skill-0", "skill-1"]);
  await page.getByRole("button", { name: "claude-code" }).click();
  assert.match((await column(1))[0], /name-only/);
  await page.getByLabel("Filter").fill("SKILL-49");
  assert.equal((await column(0)).length, 11);
  assert.equal(await page.textContent("output"), "11 of 500");
}

const args = ["--no-sandbox", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"];
const browser = await chromium.launch({ executablePath, args });
for (const skills of [1, 500]) {
  const html = pageFor(skills);
  for (const [colorScheme, width] of [["light", 1200], ["dark", 375]]) {
    const page = await browser.newPage({ colorScheme, viewport: { width, height: 900 }, offline: true });
    const troubles = [];
    page.on("request", (request) => troubles.push(request.url()));
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("console", (message) => troubles.push(message.text()));
    await page.setContent(html);
    if (skills > 1) {
      await checkTable(page);
    }
    await page.screenshot({ path: path.join(shots, `${skills}-${colorScheme}.png`), fullPage: true });
    await page.$$eval("details", (all) => all.forEach((details) => (details.open = true)));
    assert.ok((await page.innerText("main")).includes(HOSTILE));
    assert.equal(await page.evaluate(() => globalThis.hacked ?? document.images.length), 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    assert.deepEqual(troubles, []);
  }
}
await browser.close();
console.log("The page sorts, filters, fits a phone and keeps text as text.");
