import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { CK25, DEMO, pageTest, press, rowsOf, run, SECURED, see } from "./browser.mjs";

async function download(page, format) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, format)]);
  return readFile(await file.path(), "utf8");
}

pageTest("a download has the whole answer", { site: CK25 }, async (page) => {
  await run(page, { query: "SELECT * { ?s ?p ?o } LIMIT 6000" });
  assert.ok((await rowsOf(page, "Results")).length < 6000);
  await see(page, "This is only the start of the answer.");
  assert.equal(JSON.parse(await download(page, "JSON")).results.bindings.length, 6000);
});

pageTest("a download has what was inferred", { site: DEMO }, async (page) => {
  await run(page, { query: "CONSTRUCT WHERE { ?asset a om:DataAsset }", inferenceLevel: "rdfs" });
  const shown = await rowsOf(page, "Results");
  assert.equal((await download(page, "N-Triples")).trim().split("\n").length, shown.length);
});

pageTest("no cell of the CSV is a formula", { site: SECURED, who: "reader" }, async (page) => {
  await run(page, { query: "SELECT ?cell { ?sheet <http://example.org/cell> ?cell }" });
  const [heading, ...cells] = (await download(page, "CSV")).trimEnd().split("\r\n");
  assert.equal(heading, '\uFEFF"cell"');
  const marked = ["=1+1", "+1", "-1", "@SUM(A1)", "\t'=1", "\r'=1", "  =1", "＝1", "-2+3"];
  const expected = [...marked.map((text) => `"'${text}"`), `"a;'=1"`, '"say ""hi"""', "-5"];
  assert.deepEqual(cells.sort(), expected.sort());
});

pageTest("a download that fails says why", { site: DEMO }, async (page) => {
  await run(page, { query: "ASK {}" });
  const refusal = { status: 503, json: { error: "The store is down." } };
  await page.route("**/sparql", (route) => route.fulfill(refusal));
  await press(page, "XML");
  await see(page.getByRole("alert"), "The store is down.");
});
