// The console by keyboard, in a narrow window, in the dark, and under a proxy's prefix.

import assert from "node:assert/strict";
import { CK25, DEMO, open, pageTest, press, region, see } from "./browser.mjs";

const MAX_TAB_STOPS = 60;

/** Presses Tab until the target has the focus, and then Enter. */
async function activate(page, target) {
  await tabTo(page, target);
  await page.keyboard.press("Enter");
}

async function tabTo(page, target) {
  for (let stop = 0; stop < MAX_TAB_STOPS; stop++) {
    if (await target.evaluate((element) => element === document.activeElement)) {
      return;
    }
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${target}`);
}

pageTest("every screen works by keyboard alone", { site: DEMO }, async (page) => {
  const link = (name) => page.getByRole("link", { name }).first();
  await page.goto("");
  await activate(page, page.getByRole("button", { name: /^Dashboard/ }));
  await activate(page, link("Query its instances"));
  await tabTo(page, page.getByLabel("SPARQL"));
  await page.keyboard.press("Control+Enter");
  await activate(page, region(page, "Results").getByRole("link").first());
  await activate(page, region(page, "Neighborhood").getByRole("link", { name: "Dashboard" }));
  await page.getByRole("heading", { name: "Dashboard", exact: true }).waitFor();
  await activate(page, link(/^Activity$/));
  await activate(page, link(/^SELECT \?instance/));
  assert.match(await page.getByLabel("SPARQL").inputValue(), /Dashboard/);
});

const narrowAndDark = { site: CK25, viewport: { width: 360, height: 700 }, colorScheme: "dark" };
pageTest("every screen is dark, and fits a narrow window", narrowAndDark, async (page) => {
  const check = async (content) => {
    await content.waitFor();
    const { width, background, text } = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      background: getComputedStyle(document.body).backgroundColor,
      text: getComputedStyle(document.body).color,
    }));
    const channels = (color) => color.match(/\d+/g).map(Number);
    assert.equal(width, 360, page.url());
    assert.ok(Math.max(...channels(background)) < 50, background);
    assert.ok(Math.min(...channels(text)) > 200, text);
  };
  await open(page, "datasets");
  await check(region(page, "Schema diagram"));
  await open(page, "query");
  await press(page, "Run");
  await check(region(page, "Results"));
  await open(page, "explore", { text: "Compensator" });
  await check(page.getByRole("list", { name: "Matches" }));
  await page.getByRole("listitem").first().click();
  await check(region(page, "Neighborhood"));
  await open(page, "activity");
  await check(region(page, "Calls"));
});

pageTest("a button keeps its color under the pointer", { site: DEMO }, async (page) => {
  await open(page, "query");
  const button = page.getByRole("button", { name: "Run", exact: true });
  const background = () => button.evaluate((element) => getComputedStyle(element).backgroundColor);
  const atRest = await background();
  await button.hover();
  assert.equal(await background(), atRest);
});

pageTest("it works under a path prefix", { site: DEMO }, async (page) => {
  await page.route("**", async (route) => {
    const url = route.request().url();
    if (url.startsWith(`${DEMO}/graphs/`)) {
      await route.fulfill({ response: await route.fetch({ url: url.replace("/graphs", "") }) });
    } else {
      await route.abort();
    }
  });
  await page.goto("graphs/");
  await see(page, "Schema of catalog");
});
