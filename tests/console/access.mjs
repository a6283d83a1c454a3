import assert from "node:assert/strict";
import {
  callAsAgent,
  DEMO,
  open,
  pageTest,
  press,
  rowsOf,
  run,
  SECURED,
  see,
  signIn,
} from "./browser.mjs";

pageTest("a token signs in, and is gone after signing out", { site: SECURED }, async (page) => {
  await open(page, "query", { query: "ASK { ?from ?a ?link }" });
  await signIn(page, "wrong");
  await see(page.getByRole("alert"), "The token is not valid");
  await signIn(page, "secret-of-reader");
  await see(page.getByRole("banner"), "reader");
  assert.equal(await page.getByLabel("SPARQL").inputValue(), "ASK { ?from ?a ?link }");
  assert.doesNotMatch(page.url(), /secret/);
  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });

  await page.reload();
  await press(page, "Sign out");
  await see(page, "Bearer token");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});

const asReader = { site: SECURED, who: "reader" };

pageTest("a token that stops working brings back the form", asReader, async (page) => {
  await see(page, "Schema of shop");
  await page.evaluate(() => sessionStorage.setItem(sessionStorage.key(0), "revoked"));
  await open(page, "activity");
  await see(page, "Bearer token");
});

pageTest("without principals there is no sign-in", { site: DEMO }, async (page) => {
  await page.goto("");
  await see(page, "Schema of catalog");
  assert.equal(await page.getByText(/Sign (in|out)/).count(), 0);
});

pageTest("a reader sees no other dataset and nobody else's activity", asReader, async (page) => {
  const update = "INSERT DATA { <urn:by-another> <urn:p> 1 }";
  await callAsAgent(SECURED, "writer", "sparql_update", { dataset: "notes", update });
  await callAsAgent(SECURED, "admin", "sparql_ask", { dataset: "salaries", query: "ASK {}" });
  await see(page, "Schema of shop");
  assert.deepEqual(await page.locator(".dataset h2").allTextContents(), ["notes", "shop"]);

  await open(page, "activity", { browsing: "true" });
  const principals = (await rowsOf(page, "Calls")).map(([, principal]) => principal);
  assert.deepEqual([...new Set(principals)], ["reader"]);
  await open(page, "activity", { principal: "admin" });
  await see(page, "No calls");

  await open(page, "activity", { view: "changes", dataset: "notes" });
  await page.locator("summary").first().click();
  await see(page, "A revert needs the right to write");
  assert.doesNotMatch(await page.getByRole("main").textContent(), /writer|admin/);
  await run(page, { dataset: "salaries", query: "ASK {}" });
  await see(page.getByRole("alert"), "forbidden");
});

pageTest("a screen says which tool it lacks", { site: SECURED, who: "bot" }, async (page) => {
  await see(page, "It needs the tool dataset_list");
  await open(page, "explore");
  await see(page, "It needs the tool entity_search");
  await run(page, { query: "CLEAR ALL" });
  await see(page, "It needs the tool sparql_update");
  await run(page, { query: "ASK {}" });
  await see(page, /^true$/);
});

pageTest("a principal without datasets is told so", { site: SECURED, who: "nobody" }, (page) =>
  see(page, "No datasets"),
);
