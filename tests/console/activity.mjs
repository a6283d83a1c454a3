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
  SECURED,
  see,
} from "./browser.mjs";

const asAdmin = { site: SECURED, who: "admin" };

pageTest("an agent's query is found, and opens in the editor", asAdmin, async (page) => {
  const query = "SELECT ?needle { ?needle a <http://example.org/Trap> }";
  await callAsAgent(SECURED, "reader", "sparql_select", { query, inferenceLevel: "rdfs" });
  await callAsAgent(SECURED, "reader", "sparql_select", { query: "SELECT ?needle {" });
  await open(page, "activity", { text: "needle" });
  await see(page, "2 calls");
  await page.getByLabel("Outcome").selectOption("ok");
  const [[, ...call], ...others] = await rowsOf(page, "Calls");
  assert.deepEqual(call.slice(0, 5), ["reader", "sparql_select", "shop", query, "ok"]);
  assert.deepEqual(others, []);
  await follow(page, query);
  assert.equal(await page.getByLabel("SPARQL").inputValue(), query);
  assert.equal(await page.getByLabel("Inference").inputValue(), "rdfs");
});

pageTest("a call that the editor cannot repeat says so", asAdmin, async (page) => {
  const query = `SELECT ?lengthy {} # ${"x".repeat(20_000)}\nORDER BY ?lengthy`;
  await callAsAgent(SECURED, "reader", "sparql_select", { query, offset: 1 });
  await open(page, "activity", { text: "lengthy" });
  await region(page, "Calls").getByRole("link").click();
  await see(page, "The call also had offset.");
  await press(page, "Run");
  await see(page.getByRole("alert"), "syntax_error");
});

pageTest("a join and a call without SPARQL can be run again", { site: DEMO }, async (page) => {
  const query = "SELECT ?name { ?asset om:hasOwner/rdfs:label ?name }";
  await callAsAgent(DEMO, "", "sparql_select", { query, datasets: ["catalog", "people"] });
  await open(page, "activity");
  await follow(page, query);
  await press(page, "Run");
  await see(page, "joined from catalog, people");

  const given = { table: "shop.crm.customers", limit: 2 };
  const { rows } = await callAsAgent(DEMO, "", "downstream_assets", given);
  await open(page, "activity", { tool: "downstream_assets" });
  await region(page, "Calls").getByRole("link").click();
  assert.deepEqual(JSON.parse(await page.getByLabel("Arguments").inputValue()), given);
  await press(page, "Run");
  const expected = rows.map((row) => Object.values(row).map((value) => value ?? ""));
  assert.deepEqual(await rowsOf(page, "Results"), expected);
});

pageTest("the console's own calls show only when asked for", { site: DEMO }, async (page) => {
  await open(page, "activity", { tool: "dataset_list" });
  await see(page, "No calls");
  await page.getByLabel("With the console's own").check();
  await see(region(page, "Calls"), "dataset_list");
  await follow(page, "Changes");
  await see(page, "No history");
});

pageTest("a change shows its statements, and is reverted after a yes", asAdmin, async (page) => {
  const dataset = "notes";
  const update = "INSERT DATA { <urn:mistake> <urn:p> 1 }";
  const { change_id } = await callAsAgent(SECURED, "writer", "sparql_update", { dataset, update });
  const ask = { dataset, query: "ASK { <urn:mistake> ?p ?o }" };
  const isThere = async () => (await callAsAgent(SECURED, "admin", "sparql_ask", ask)).result;

  await open(page, "activity", { view: "changes", dataset });
  await page.locator("summary", { hasText: change_id }).getByText("writer").click();
  await see(page, "+ <urn:mistake>");
  await press(page, "Revert…");
  await see(page, "− <urn:mistake>");
  assert.equal(await isThere(), true);
  await press(page, "Apply");
  await see(page, `reverts ${change_id}`);
  assert.equal(await isThere(), false);
});
