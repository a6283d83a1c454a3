// Opens the console in Chromium. `tests/it/console.rs` starts the servers, and names them here.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, test } from "node:test";

function setting(name) {
  assert.ok(process.env[name], `${name} is not set: run under .ci/stores`);
  return process.env[name];
}

/** The demo, without principals. */
export const DEMO = setting("SPARQLMUX_DEMO_URL");
/** CK25, without principals. */
export const CK25 = setting("SPARQLMUX_CK25_URL");
/** What `secured.toml` configures. */
export const SECURED = setting("SPARQLMUX_SECURED_URL");

const { chromium } = createRequire(import.meta.url)(setting("SPARQLMUX_PLAYWRIGHT"));
const browser = await chromium.launch({
  executablePath: setting("SPARQLMUX_CHROMIUM_PROGRAM"),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/**
 * A test with a page of its own. Whatever else it checks, it fails if the page throws, opens a
 * dialog, breaks its Content-Security-Policy or sends a request to another origin.
 */
export function pageTest(name, { site, who, ...contextOptions }, body) {
  test(name, async () => {
    const context = await browser.newContext({ baseURL: `${site}/`, ...contextOptions });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== site) {
        faults.push(`a request for ${request.url()}`);
      }
    });
    await page.exposeFunction("reportViolation", (directive) => faults.push(directive));
    await page.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) => {
        globalThis.reportViolation(event.violatedDirective);
      });
    });
    try {
      if (who) {
        await page.goto("");
        await signIn(page, `secret-of-${who}`);
        await page.getByRole("button", { name: "Sign out" }).waitFor();
      }
      await body(page);
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  });
}

export async function signIn(page, token) {
  await page.getByLabel("Bearer token").fill(token);
  await page.keyboard.press("Enter");
}

export function open(page, screen, parameters = {}) {
  return page.goto(`#/${screen}?${new URLSearchParams(parameters)}`);
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

export function follow(page, name) {
  return page.getByRole("link", { name, exact: true }).click();
}

/** Waits until the text shows, and fails if it never does. */
export function see(scope, text) {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export function region(page, name) {
  return page.getByRole("region", { name, exact: true });
}

export async function run(page, parameters) {
  await open(page, "query", parameters);
  await press(page, "Run");
}

/** The text of each cell in a table's body, by row. */
export async function rowsOf(page, name) {
  await region(page, name).waitFor();
  return region(page, name)
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => Array.from(row.cells, (cell) => cell.textContent)));
}

/** Calls a tool as an agent does, and gives its result. */
export async function callAsAgent(site, who, name, given) {
  const params = { name, arguments: given };
  const response = await fetch(`${site}/mcp`, {
    method: "POST",
    headers: {
      Accept: "application/json, text/event-stream",
      Authorization: `Bearer secret-of-${who}`,
      "Content-Type": "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  });
  return (await response.json()).result.structuredContent;
}
