import assert from "node:assert/strict";
import { CK25, DEMO, follow, open, pageTest, press, rowsOf, SECURED, see } from "./browser.mjs";
import { assertUntangled } from "./pictures.mjs";

pageTest("a class in the diagram leads to its instances", { site: DEMO }, async (page) => {
  await open(page, "datasets");
  const card = page.getByRole("link", { name: /^people/ });
  await see(card, /^up$/);
  await see(card, "Cache hits");
  await card.click();
  await page.getByRole("button", { name: /^Team/ }).click();
  assert.deepEqual(await rowsOf(page, "Incoming"), [["om:memberOf", "4", "om:User"]]);
  await follow(page, "Query its instances");
  await press(page, "Run");
  assert.equal((await rowsOf(page, "Results")).length, 3);
});

for (const [name, site, classes] of [
  ["the demo", DEMO, 8],
  ["CK25", CK25, 10],
]) {
  pageTest(`nothing overlaps in the diagram of ${name}`, { site }, async (page) => {
    await open(page, "datasets");
    assert.equal(await assertUntangled(page, "Schema diagram"), classes);
  });
}

pageTest(
  "an empty dataset and a dead one say so",
  { site: SECURED, who: "admin" },
  async (page) => {
    await open(page, "datasets", { dataset: "notes" });
    await see(page, "No classes");
    await open(page, "datasets", { dataset: "down" });
    await see(page.getByRole("alert"), "unreachable");
  },
);

pageTest("a screen that could not load can try again", { site: DEMO }, async (page) => {
  await open(page, "query");
  await see(page, "Nothing has run yet");
  await page.route("**/mcp", (route) => route.abort());
  await follow(page, "Datasets");
  await see(page.getByRole("alert"), "The server did not answer.");
  await page.unroute("**/mcp");
  await press(page, "Try again");
  await see(page, "Schema of catalog");
});
