import assert from "node:assert/strict";
import {
  callAsAgent,
  DEMO,
  follow,
  open,
  pageTest,
  press,
  region,
  rowsOf,
  run,
  SECURED,
  see,
} from "./browser.mjs";

pageTest("each form of query has its answer", { site: DEMO }, async (page) => {
  const pattern = "{ ?team a om:Team ; rdfs:label 'Platform' }";
  await run(page, { dataset: "people", query: `SELECT ?team (1 AS ?one) ?none ${pattern}` });
  const [[team, ...rest]] = await rowsOf(page, "Results");
  assert.match(team, /platform$/);
  assert.deepEqual(rest, ["1xsd:integer", ""]);
  assert.deepEqual(await page.locator(".keyword").allTextContents(), ["SELECT", "AS", "a"]);

  await run(page, { dataset: "people", query: `ASK ${pattern}` });
  await see(page, /^true$/);
  await run(page, { query: `CONSTRUCT { <urn:a> <urn:b> "line\\n\\"two\\""@en } {}` });
  assert.deepEqual(await rowsOf(page, "Results"), [["urn:a", "urn:b", 'line\n"two"@en']]);
});

pageTest("an error is marked at its place", { site: DEMO }, async (page) => {
  const query = "\n  SELECT * {\n  ?s ?p '🙂' . FILTRE(?s)\n}";
  await run(page, { query });
  await see(page.getByRole("alert"), "syntax_error");
  assert.equal(await page.locator(".fault").textContent(), "FILTRE");
  const caret = await page.getByLabel("SPARQL").evaluate((input) => input.selectionStart);
  assert.equal(caret, query.indexOf("FILTRE"));
});

pageTest("an empty answer has a diagnosis, and a query a plan", { site: DEMO }, async (page) => {
  await run(page, { query: "SELECT * { ?table om:hasColum ?column }" });
  await see(page, "No rows");
  await see(region(page, "Diagnosis"), /^https:.*hasColumn$/);
  await page.getByLabel("SPARQL").fill("SELECT * { ?table om:hasColumn ?column }");
  await press(page, "Show the plan");
  await see(region(page, "Plan"), "scan ?table");
});

pageTest("a query that is running can be stopped", { site: DEMO }, async (page) => {
  await open(page, "query");
  await see(page, "Nothing has run yet");
  await page.route("**/mcp", () => {});
  await press(page, "Run");
  await see(page, "Running…");
  await press(page, "Stop");
  await see(page, "The call was cancelled.");
});

const withClipboard = { site: DEMO, permissions: ["clipboard-read", "clipboard-write"] };
pageTest("a link brings the query back", withClipboard, async (page) => {
  const query = "# 100% & more?\nSELECT * { ?é a <urn:a+b#c> }";
  await open(page, "query");
  await page.getByLabel("SPARQL").fill(query);
  await page.getByLabel("Dataset").selectOption("people");
  await page.getByLabel("Inference").selectOption("rdfs");
  await press(page, "Copy link");
  await see(page, "The link is copied.");
  const link = await page.evaluate(() => navigator.clipboard.readText());

  const other = await page.context().newPage();
  await other.goto(link);
  assert.equal(await other.getByLabel("SPARQL").inputValue(), query);
  assert.equal(await other.getByLabel("Dataset").inputValue(), "people");
  assert.equal(await other.getByLabel("Inference").inputValue(), "rdfs");
});

pageTest("a draft outlasts a visit to another screen", { site: DEMO }, async (page) => {
  await open(page, "query");
  await page.getByLabel("SPARQL").fill("ASK { ?draft");
  await follow(page, "Explore");
  await follow(page, "Query");
  assert.equal(await page.getByLabel("SPARQL").inputValue(), "ASK { ?draft");
});

const asWriter = { site: SECURED, who: "writer" };
pageTest("a dry run is withdrawn when its text or its dataset changes", asWriter, async (page) => {
  const apply = page.getByRole("button", { name: "Apply" });
  await run(page, { dataset: "notes", query: "INSERT DATA { <urn:withdrawn> <urn:p> 1 }" });
  await apply.waitFor();
  await page.getByLabel("SPARQL").fill("INSERT DATA { <urn:withdrawn> <urn:p> 2 }");
  assert.equal(await apply.count(), 0);
  await press(page, "Run");
  await apply.waitFor();
  await page.getByLabel("Dataset").dispatchEvent("change");
  assert.equal(await apply.count(), 0);
});

pageTest("a write that has outgrown its dry run asks again", asWriter, async (page) => {
  await run(page, { dataset: "notes", query: "DELETE WHERE { <urn:grown> ?p ?o }" });
  await see(page, "Nothing has changed yet.");
  const update = "INSERT DATA { <urn:grown> <urn:p> 1 }";
  await callAsAgent(SECURED, "writer", "sparql_update", { dataset: "notes", update });
  await press(page, "Apply");
  await see(page, "The data has changed since the dry run.");
  await see(region(page, "Statements"), "− <urn:grown>");
  await press(page, "Apply");
  await see(page, "The write was applied.");
});

pageTest("an update is applied only after its dry run and a yes", asWriter, async (page) => {
  const ask = { dataset: "notes", query: "ASK { <urn:typed> ?p ?o }" };
  const isWritten = async () => (await callAsAgent(SECURED, "admin", "sparql_ask", ask)).result;
  await open(page, "query", { dataset: "notes", query: "INSERT DATA { <urn:typed> <urn:p> 1 }" });
  await see(page, "Nothing has run yet");
  await press(page, "Run");
  await see(region(page, "Statements"), "+ <urn:typed>");
  await press(page, "Cancel");
  assert.equal(await isWritten(), false);
  await press(page, "Run");
  await press(page, "Apply");
  await see(page, "The write was applied.");
  assert.equal(await isWritten(), true);
});
