// Opens the session, and shows the screen that the URL names.

import { activityScreen } from "./activity.js";
import { Failure, hasToken, setToken, tokenEvents } from "./api.js";
import { datasetsScreen } from "./datasets.js";
import { element, fill } from "./dom.js";
import { exploreScreen } from "./explore.js";
import { queryScreen } from "./query.js";
import { currentRoute, linkTo } from "./route.js";
import { findDataset, openSession } from "./session.js";
import { signInForm } from "./sign-in.js";
import { failureState, loadingState } from "./states.js";
import { badge, button } from "./widgets.js";

const SCREENS = [
  { name: "datasets", title: "Datasets", draw: datasetsScreen },
  { name: "query", title: "Query", draw: queryScreen },
  { name: "explore", title: "Explore", draw: exploreScreen },
  { name: "activity", title: "Activity", draw: activityScreen },
];

const [navigation, account, main] = document.querySelectorAll("nav, .account, main");

/** @type {import("./session.js").Session | undefined} */
let session;
let leaving = new AbortController();
/** The dataset stays chosen from one screen to the next. */
let lastDataset = "";

async function start() {
  fill(main, loadingState("Connecting…"));
  try {
    session = await openSession();
  } catch (error) {
    // A refused token has brought up the sign-in form already.
    if (error instanceof Failure && error.code === "unauthorized") {
      return;
    }
    if (hasToken()) {
      askForToken(error instanceof Error ? error.message : "");
    } else {
      fill(main, failureState(error, start));
    }
    return;
  }
  const { principal, admin, datasets } = session;
  lastDataset = (datasets.find((dataset) => dataset.default) ?? datasets[0])?.name ?? "";
  if (principal !== null) {
    const name = element("span", { class: "principal", title: "Signed in" }, principal);
    fill(account, name, admin && badge("administrator"), button("Sign out", signOut));
  }
  showScreen();
}

/** @param {string} reason Why the last token was not taken. */
function askForToken(reason) {
  const form = signInForm(hasToken() ? reason : "", start);
  setToken(null);
  session = undefined;
  leaving.abort();
  fill(navigation);
  fill(account);
  fill(main, form);
  form.querySelector("input")?.focus();
}

/** Loading the page anew leaves nothing of the principal's in memory or in the URL. */
function signOut() {
  setToken(null);
  history.replaceState(null, "", location.pathname);
  location.reload();
}

function showScreen() {
  if (!session) {
    return;
  }
  leaving.abort();
  leaving = new AbortController();
  const { screen: name, parameters } = currentRoute();
  const screen = SCREENS.find((known) => known.name === name) ?? SCREENS[0];
  const dataset = parameters.get("dataset") ?? lastDataset;
  if (findDataset(session, dataset)) {
    lastDataset = dataset;
  }

  const focusedId = document.activeElement?.id ?? "";
  const links = SCREENS.map((one) => {
    const attributes = { href: linkTo(one.name), "aria-current": one === screen && "page" };
    return element("a", attributes, one.title);
  });
  const heading = element("h1", { class: "unseen", tabindex: -1 }, screen.title);
  document.title = `${screen.title} · sparqlmux`;
  fill(navigation, ...links);
  fill(main, heading, ...screen.draw({ session, parameters, dataset, signal: leaving.signal }));
  // A control that has changed the URL keeps the focus, although it is drawn anew.
  (document.getElementById(focusedId) ?? heading).focus({ preventScroll: true });
}

tokenEvents.addEventListener("refused", (event) => {
  if (!main.querySelector(".sign-in")) {
    askForToken(/** @type {CustomEvent<string>} */ (event).detail);
  }
});
addEventListener("hashchange", showScreen);
start();
