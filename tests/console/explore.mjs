import assert from "node:assert/strict";
import {
  CK25,
  DEMO,
  follow,
  open,
  pageTest,
  region,
  rowsOf,
  run,
  SECURED,
  see,
} from "./browser.mjs";
import { assertUntangled } from "./pictures.mjs";

async function search(page, text) {
  await page.getByLabel("Name or IRI").fill(text);
  await page.keyboard.press("Enter");
}

pageTest("a search leads to an entity, and that to its neighbor", { site: DEMO }, async (page) => {
  await open(page, "explore", { dataset: "people" });
  await see(page, "Find an entity");
  await search(page, "zzzzqq");
  await see(page, "Nothing was found");
  await search(page, "steward");
  await page.getByRole("link", { name: /^Data steward/ }).click();
  const properties = Object.fromEntries(await rowsOf(page, "Properties"));
  assert.equal(properties["rdfs:label"], "Data steward");
  await follow(region(page, "Neighborhood"), "Analytics");
  await page.getByRole("heading", { name: "Analytics" }).waitFor();
  await see(region(page, "Neighborhood"), "Data steward");
  await search(page, "urn:unheard-of");
  await see(page, "Nothing is known of it");
});

pageTest("a busy neighborhood unfolds, and nothing overlaps", { site: CK25 }, async (page) => {
  await open(page, "explore", { text: "Compensator" });
  await page
    .getByRole("link", { name: /ProductCategory/ })
    .first()
    .click();
  const folded = await assertUntangled(page, "Neighborhood");
  await page
    .getByRole("button", { name: /more…$/ })
    .first()
    .click();
  assert.ok((await assertUntangled(page, "Neighborhood")) > folded);
});

const asReader = { site: SECURED, who: "reader" };
pageTest("markup and script IRIs in the data stay text", asReader, async (page) => {
  const assertInert = async () => {
    const planted = "main :is(img, script, b, a:not([href^='#/'], [href^='http://example.org/']))";
    assert.equal(await page.locator(planted).count(), 0);
  };
  await see(page, "<img src=x onerror=alert(1)>");
  await see(region(page, "Schema diagram"), "<b>Trap</b>");
  await assertInert();
  await run(page, { query: "DESCRIBE <http://example.org/trap>" });
  await see(region(page, "Results"), "</td><script>alert(1)</script>");
  await see(region(page, "Results"), 'a "quote"');
  await assertInert();
  await open(page, "explore", { text: "trap img" });
  await page.getByRole("link", { name: /^Trap <img/ }).click();
  await see(region(page, "Properties"), "depth");
  await assertInert();
  await follow(region(page, "Neighborhood"), "Click me");
  await see(page, /^javascript:alert\(1\)$/);
  await assertInert();
});

pageTest("the browser enforces the policy", { site: DEMO }, async (page) => {
  // The violation is meant, so it happens in a page that is not watched.
  const other = await page.context().newPage();
  await open(other, "explore");
  const planting = other.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>"));
  await assert.rejects(planting, /TrustedHTML/);
});
